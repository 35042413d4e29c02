"""The defaults of `partial_fit`: the average with the earlier weights, and the counts below `min_count`."""

import copy
import pickle

import numpy as np
import pytest

import textmodels as tm
from tests.support.samples import planted_rows, planted_text
from textmodels.embeddings.word2vec import pending_counts

MODELS = [
    tm.Word2Vec(16),
    tm.Word2Vec(16, sg=False),
    tm.Word2Vec(16, objective="hierarchical"),
    tm.Word2Vec(16, objective="nce", bias=True),
    tm.FastText(16),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_biased_batch_keeps_the_likelihood_and_teaches_a_new_word(model):
    """A batch has only one of the ten groups."""
    held_out, batch = planted_rows(200, groups=10, seed=1), planted_rows(20, groups=1, seed=2)
    model = copy.deepcopy(model).set_params(epochs=10, workers=1).fit(planted_rows(2000, groups=10))
    expected = model.log_likelihood(held_out)
    assert model.partial_fit(batch).log_likelihood(held_out) > expected - 0.01
    model.partial_fit(np.where(batch == 0, 900, batch))
    assert all(word < 10 for word, _ in model.most_similar(900, topn=5))


@pytest.mark.parametrize("options", [{}, {"tied": True, "bias": True}], ids=str)
def test_known_row_retains_a_fraction_of_its_change(options):
    start = tm.Word2Vec(8, epochs=2, workers=1, **options).fit(planted_rows(200))
    batch = np.vstack([planted_rows(30, groups=2, seed=1), np.tile([1, 77], 10)])
    averaged = copy.deepcopy(start).partial_fit(batch)
    trained = copy.deepcopy(start).set_params(learning_rate=0.03).partial_fit(batch)
    keys = list(start.wv)
    batch_counts = np.array([np.sum(batch == key) for key in keys])
    factors = (batch_counts / (batch_counts + start.wv.counts))[:, None] ** 0.75
    for name in "wv", "context_vectors_":
        before, after, actual = (getattr(model, name)[keys] for model in (start, trained, averaged))
        np.testing.assert_allclose(actual, before + factors * (after - before), atol=1e-6)
    np.testing.assert_allclose(averaged.wv[77], trained.wv[77], atol=1e-6)


def test_new_word_is_not_a_likely_context_of_unrelated_words():
    model = tm.Word2Vec(16, epochs=5, workers=1).fit(planted_rows(2000, groups=10))
    batch = planted_rows(1, length=5, groups=1)
    model.set_params(min_count=1, epochs=1).partial_fit(np.append(batch, [[900]], axis=1))
    outputs = model.context_vectors_
    assert model.wv[55] @ outputs[900] < 0.5 * np.mean(outputs[range(100)] @ model.wv[55]) < 0


def test_small_batch_barely_moves_the_ngrams_of_frequent_words():
    start = tm.FastText(8, epochs=5, workers=1).fit(planted_text(1000))
    changes = [
        copy.deepcopy(start).set_params(learning_rate=rate).partial_fit(["w11 w35"] * 5).wv["w111"]
        - start.wv["w111"]
        for rate in (None, 0.035)
    ]
    assert 0 < np.linalg.norm(changes[0]) < 0.1 * np.linalg.norm(changes[1])


@pytest.mark.parametrize("model_class", [tm.Word2Vec, tm.FastText])
def test_counts_below_min_count_add_up_across_calls_and_storage(model_class, tmp_path):
    model = model_class(4, epochs=1, min_count=7).fit([*planted_text(50), "w1 secret secret"])
    model.save(tmp_path / "model")
    assert b"secret" not in (tmp_path / "model").read_bytes()
    model = tm.load(tmp_path / "model", mmap=True).partial_fit(["secret secret"])  # no known word
    model = pickle.loads(pickle.dumps(model)).partial_fit(["w1 secret secret"])
    assert "secret" not in model.wv
    model.partial_fit(["w1 secret"])
    assert model.wv.counts[model.wv.key_to_index["secret"]] == 7
    assert "secret" not in model.fit(planted_text(50)).partial_fit(["w1 secret"] * 6).wv


def test_pending_counts_evict_the_least_recently_seen_words(monkeypatch):
    monkeypatch.setattr(pending_counts, "MAX_PENDING_WORDS", 10)
    model = tm.Word2Vec(4, epochs=1).fit([*planted_text(50), "stale " * 4])
    for index in range(5):
        model.partial_fit([["w1", "regular", *(f"once{index}_{number}" for number in range(5))]])
        assert len(model._pending_counts) <= 10
    assert "regular" in model.wv
    assert "stale" not in model.partial_fit(["w1 stale"]).wv


def test_keys_of_another_type_are_rejected():
    model = tm.Word2Vec(4, epochs=1).fit([[7, 8]] * 9)
    with pytest.raises(ValueError, match="Convert the text's keys to int"):
        model.partial_fit([["7", "9"]] * 9)
    assert list(model.partial_fit([[7, "tea"]] * 9).partial_fit([["7", 8]] * 9).wv) == [7, 8, "tea", "7"]


def test_flat_token_list_is_rejected():
    model = tm.Word2Vec(4, epochs=1).fit(planted_text(20))
    with pytest.raises(ValueError, match="are one word"):
        model.partial_fit([*" ".join(planted_text(20)).split(), "w1 w2"])
