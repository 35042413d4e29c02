"""`evaluate` rejects fitted sessions, and accepts held-out ones that equal them by chance."""

import numpy as np
import pytest

import textmodels as tm
from textmodels.sessions import overlap


def make_sessions(session_count, seed):
    """Short sessions over few items, so that most held-out ones equal a fitted one."""
    rng = np.random.default_rng(seed)
    return [(rng.zipf(1.5, 1 + length) % 25).tolist() for length in rng.geometric(0.5, session_count)]


def fit_model(sessions):
    return tm.Item2Vec(4, epochs=1, workers=1).fit(sessions)


FITTED, HELD_OUT = make_sessions(4000, 0), make_sessions(600, 1)


@pytest.fixture(scope="module")
def model():
    return fit_model(FITTED)


@pytest.mark.parametrize(
    "sessions",
    [
        FITTED,
        FITTED[100:200],
        FITTED[::-7],
        HELD_OUT + FITTED[:200],
        [list(map(str, s)) for s in FITTED[:200]],
    ],
    ids=["all", "slice", "reordered", "mixed", "as strings"],
)
def test_fitted_sessions_are_rejected(model, sessions):
    with pytest.raises(ValueError, match="has seen the answers"):
        model.evaluate(sessions)


def test_score_gives_a_training_score_with_a_warning(model):
    with pytest.warns(tm.DataWarning, match="has seen the answers"):
        assert model.score(FITTED[:200]) > 0.5


@pytest.mark.filterwarnings("error::textmodels.DataWarning")
def test_chance_matches_are_accepted(model):
    distinct = dict.fromkeys(map(tuple, FITTED))
    assert np.mean([tuple(items) in distinct for items in HELD_OUT]) > 0.5
    model.evaluate(HELD_OUT)
    fit_model(list(map(list, distinct))).evaluate(HELD_OUT)
    fit_model([items[:-1] for items in HELD_OUT]).evaluate(HELD_OUT)
    fit_model([["a", "b"], ["b", "c"]] * 20).evaluate([["a", "b"], ["b", "c"]] * 20)
    fit_model([["a", "b", "c"]]).evaluate([["c", "b", "a"]])


def test_leave_last_out_is_accepted_if_last_items_are_unknown():
    prefixes = np.random.default_rng(0).integers(1, 50, (200, 5)).tolist()
    sessions = [[*items, 100 + index] for index, items in enumerate(prefixes)]
    assert fit_model(prefixes).evaluate(sessions)["hit_rate"][0] == 0


def test_a_tiny_corpus_is_recognized():
    with pytest.raises(ValueError, match="has seen the answers"):
        fit_model(FITTED[:3]).evaluate(FITTED[:3])


def test_a_bounded_sample_covers_every_batch_and_is_saved(monkeypatch, tmp_path):
    monkeypatch.setattr(overlap, "_MAX_SAMPLE_SIZE", 400)
    fit_model(FITTED[:2000]).partial_fit(FITTED[2000:]).save(tmp_path / "model")
    model = tm.load(tmp_path / "model")
    assert model._session_counts.shape == (2, 400)
    model.evaluate(HELD_OUT)
    for sessions in FITTED[:600], FITTED[-600:]:
        with pytest.raises(ValueError, match="has seen the answers"):
            model.evaluate(sessions)
