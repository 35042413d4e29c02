import pickle

import numpy as np
import pytest
from gensim.models.phrases import Phrases
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm
from textmodels.corpus import phrase_merging as joining

TEXTS = [f"The New York Times said{i} so{i}" for i in range(9)] + [f"the w{i} the" for i in range(60)]


def test_real_text_is_joined_as_in_gensim(articles):
    documents = [[word for word in document if "_" not in word] for document in articles[:40]]
    peer, model = Phrases(documents, threshold=0.5, scoring="npmi"), tm.Phrases().fit(documents)
    assert list(model.transform(documents)) == [peer[document] for document in documents]
    scores = {"_".join(pair): score for pair, score in model.phrases_.items()}
    assert len(scores) > 200 and scores == pytest.approx(peer.export_phrases())


def test_mikolovs_score():
    model = tm.Phrases(min_count=2, threshold=0, scoring="mikolov").fit(["a b"] * 6 + ["a c"])
    assert model.phrases_ == {("a", "b"): pytest.approx((6 - 2) * 3 / (7 * 6))}


def test_a_token_and_a_pair_are_counted_apart():
    assert not tm.Phrases(min_count=5, threshold=-1).fit(["ice_tea"] * 50 + ["ice tea"] * 4).phrases_
    model = tm.Phrases(threshold=-1).fit(["ice_tea"] * 50 + ["ice tea"] * 5)
    assert model.phrases_ == {("ice", "tea"): 1}
    assert model.transform(["ice tea ice_tea"]).vocabulary.counts.tolist() == [2]


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=9).map(" ".join)))
def test_the_kernel_joins_as_the_tokenizer_does(texts):
    texts = [*texts, "a b"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(joining, "BLOCK", 1)
        model = tm.Phrases(min_count=1, threshold=-0.2).fit(texts)
        assert list(model.transform(texts)) == list(map(model.tokenizer_, texts))
    assert all(-1 <= score <= 1 for score in model.phrases_.values())


def test_later_text_gets_the_phrases_of_both_passes(tmp_path):
    once = tm.Phrases().fit_transform(TEXTS)
    twice = (second := tm.Phrases().fit(once)).transform(once)
    assert twice[0] == second.transform(TEXTS)[0] == ["the", "new_york_times", "said0", "so0"]
    (model := tm.TfIdf().fit(twice)).save(tmp_path / "model")
    for other in model, tm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        row = other.transform(["NEW york times"]).toarray()[0]
        assert other.words_[np.argmax(row)] == "new_york_times" and row.max() == 1
        assert other.transform(tm.Corpus(TEXTS, tokenizer=other.tokenizer_)).nnz == model.transform(twice).nnz
        assert (other.transform(once) != model.transform(twice)).nnz == 0
        with pytest.raises(ValueError, match="tokenizer=model.tokenizer_"):
            other.transform(tm.Phrases(threshold=1).fit_transform(TEXTS))
