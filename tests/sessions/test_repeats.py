"""Whether an item may recur is learned from the sessions."""

from pathlib import Path

import numpy as np
import pytest

import textmodels as tm


def make_sessions(session_count=300, length=12, seed=0):
    """No item recurs in a session, and neighbouring ids co-occur."""
    rng = np.random.default_rng(seed)
    return [((rng.integers(60) + rng.permutation(16)[:length]) % 60).tolist() for _ in range(session_count)]


def fit_model(sessions):
    return tm.Item2Vec(8, epochs=2, workers=1).fit(sessions)


def test_items_that_never_recur_are_not_recommended():
    model, history = fit_model(make_sessions()), [5, 9, 3, 7]
    probabilities = dict(model.recommend(history, 60))
    assert set(probabilities) == set(range(60)) - set(history)
    assert sum(probabilities.values()) == pytest.approx(1, abs=1e-4)
    assert set(dict(model.recommend(history, 60, exclude=[8]))) == set(probabilities) - {8}
    assert 5 not in dict(model.recommend([5, *[9, 3] * 400], 60))


def test_no_method_offers_an_item_that_cannot_recur():
    model = fit_model(make_sessions())
    assert model.evaluate([[5, 9, 5], [5, 9, 9]], topn=60)["hit_rate"].tolist() == [0, 0, 0]
    assert model.evaluate([[*range(59), 59]], topn=1)["hit_rate"].tolist() == [1, 1, 1]


def test_one_repeat_does_not_allow_repeats():
    assert not {5, 9} & set(dict(fit_model([*make_sessions(), [1, 1, 2, 1]]).recommend([5, 9], 60)))


def test_rare_repeats_get_a_small_probability():
    sessions = make_sessions(2000)
    for items in sessions[::25]:
        items[6] = items[0]
    model, histories = fit_model(sessions), make_sessions(50, length=8, seed=1)
    totals = [sum(p for item, p in model.recommend(items, 60) if item in items) for items in histories]
    assert 0 < np.mean(totals) < 0.03


def test_the_last_item_gets_the_probability_of_a_repeated_click():
    rng = np.random.default_rng(0)
    sessions = [np.repeat(items, rng.geometric(0.6, 12)).tolist() for items in make_sessions(1200)]
    model = fit_model([items[:10] for items in sessions[:1000]])
    tested = [items[:10] for items in sessions[1000:]]
    predicted = [dict(model.recommend(items[:-1], 1))[items[-2]] for items in tested]
    assert np.mean(predicted) == pytest.approx(0.4, abs=0.07)
    assert model.evaluate(tested, topn=1)["hit_rate"][0] == np.mean([s[-1] == s[-2] for s in tested])
    assert 5 not in dict(model.recommend([5, 9], 60))  # Only the last item ever recurs.


def test_partial_fit_adds_to_the_evidence_of_repeats():
    model = fit_model(make_sessions()).partial_fit([[*items, items[0]] for items in make_sessions(seed=1)])
    assert dict(model.recommend([5, 9], 60))[5] > 0.005
    assert dict(model.partial_fit(make_sessions(20, seed=2)).recommend([5, 9], 60))[5] > 0


def test_a_model_of_format_2_excludes_only_the_last_item():
    model = tm.load(Path(__file__).parents[1] / "saved/Item2Vec-2.safetensors")
    assert set(dict(model.recommend(["opens", "early"], 99))) == set(model.wv) - {"early"}
