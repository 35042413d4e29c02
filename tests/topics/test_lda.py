import itertools
import math
import pickle

import numpy as np
import pytest
import scipy.sparse
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import textmodels as tm
from tests.support.samples import planted_text
from textmodels.stats.pyldavis_export import render_pyldavis_page
from textmodels.topics.gibbs import sampler as lda_sampler

TEXTS = planted_text()
ALPHA = np.array([0.05, 0.1, 0.1, 0.2, 0.4])


@pytest.fixture(scope="module")
def model():
    return tm.LDA(4, epochs=60).fit(TEXTS)


@pytest.mark.slow
@pytest.mark.parametrize("most_dense", [0, 100])
@pytest.mark.parametrize("workers", [1, 3])
def test_planted_topics_and_priors_are_recovered(monkeypatch, most_dense, workers):
    monkeypatch.setattr(lda_sampler, "_MAX_DENSE_TOPICS", most_dense)
    rng = np.random.default_rng(0)
    topics, mixtures = rng.dirichlet([0.05] * 300, 5), rng.dirichlet(ALPHA, 2000)
    counts = scipy.sparse.csr_matrix(rng.multinomial(80, mixtures @ topics))
    runs = (tm.LDA(5, epochs=150, min_df=0, seed=seed, workers=workers).fit(counts) for seed in range(8))
    model = max(runs, key=lambda run: run.log_likelihood_[-1])  # Nearly half end with two topics merged.
    distances = np.abs(topics[:, None] - model.topic_word_).sum(axis=2) / 2
    _, order = linear_sum_assignment(distances)
    assert distances[range(5), order].max() < 0.05
    np.testing.assert_allclose(model.alpha_[order], ALPHA, rtol=0.2)
    assert model.eta_ == pytest.approx(0.05, rel=0.5)
    assert np.abs(model.doc_topic_[:, order] - mixtures).mean() < 0.03
    assert np.abs(model.transform(counts)[:, order] - mixtures).mean() < 0.025


@pytest.mark.parametrize("num_topics", [10, 300])
def test_the_same_seed_and_workers_give_the_same_bytes(newsgroups, num_topics):
    first, again, other = (
        tm.LDA(num_topics, epochs=3, workers=3, seed=seed).fit(newsgroups.train[::5]) for seed in (0, 0, 1)
    )
    assert np.array_equal(first.topic_word_, again.topic_word_)
    assert first.log_likelihood_ == again.log_likelihood_ != other.log_likelihood_


@pytest.mark.parametrize("name", ["newsgroups", "news"])
def test_the_defaults_give_topics_without_function_words(newsgroups, data, name):
    corpus = newsgroups.train[::3] if name == "newsgroups" else data("corpora/lee_background.cor")
    top = [word for words in tm.LDA(epochs=100).fit(corpus).top_words(10) for word, _ in words]
    assert not {"the", "of", "and", "to", "is", "that", "it"} & set(top)
    assert not [word for word in top if len(word) == 1 or word.isdigit()]
    assert np.mean([word in ENGLISH_STOP_WORDS for word in top]) < 0.15


def test_inference_depends_on_the_model_and_the_document_alone(model):
    alone = model.transform([TEXTS[5]])[0]
    before = pickle.dumps(model)
    assert np.array_equal(model.transform(["w1 w39", TEXTS[5], *TEXTS])[1], alone)
    assert np.array_equal(pickle.loads(before).set_params(workers=5).transform(TEXTS)[5], alone)
    assert pickle.dumps(model) == before
    for rows in model.transform(TEXTS), model.doc_topic_, model.topic_word_:
        np.testing.assert_allclose(rows.sum(axis=1), 1)


@pytest.mark.parametrize("num_topics", [1, 7, 200])
def test_uniform_topics_over_50_words_have_perplexity_50(num_topics):
    texts = planted_text(groups=5)
    model = tm.LDA(num_topics, epochs=1).fit(texts)
    model.topic_word_ = np.full((num_topics, 50), 1 / 50)
    assert model.perplexity(texts) == pytest.approx(50)
    assert model.score(texts) == pytest.approx(-math.log(50))


def test_perplexity_is_measured_on_tokens_that_inference_did_not_see(model):
    assert model.perplexity(planted_text(seed=1)) < 18
    assert model.perplexity([f"w{i % 40}" for i in range(400)]) > 39  # A lone token would explain itself.


@pytest.mark.parametrize("measure", ["npmi", "umass"])
def test_coherence_equals_a_brute_force_count(model, measure):
    missing = model.top_words(1)[0][0][0]
    documents = [set(text.split()) - {missing} for text in planted_text(60, length=6, seed=1)]

    def score(first, second):
        a, b, both = (
            sum(set(words) <= document for document in documents)
            for words in ([first], [second], [first, second])
        )
        if measure == "umass":
            return math.log((both + 1) / (a or 60))
        return math.log(both * 60 / (a * b)) / -math.log(both / 60) if both else -1

    expected = [
        np.mean([score(a, b) for (a, _), (b, _) in itertools.combinations(top, 2)])
        for top in model.top_words(10)
    ]
    np.testing.assert_allclose(model.coherence(map(list, documents), measure=measure), expected)


def test_sampled_documents_follow_the_model(model):
    documents = model.sample(3000, 12)
    assert documents == model.sample(3000, 12) != model.sample(3000, 12, seed=1)
    assert {len(document) for document in documents} == {12}
    rates = [sum(document.count(word) for document in documents) / 36_000 for word in model.words_]
    np.testing.assert_allclose(rates, model.alpha_ / model.alpha_.sum() @ model.topic_word_, atol=0.006)
    assert model.perplexity(documents) < 22


def test_the_page_is_whole_and_words_stay_text():
    model = tm.LDA(4, epochs=20).fit([[*text.split(), "</script><!--"] for text in TEXTS])
    assert model.to_pyldavis().topic_order == [1, 2, 3, 4]
    page = render_pyldavis_page(model.to_pyldavis())
    assert page.count("</script>") == page.count("<script>") == 3
    assert "\\u003c/script>" in page
    assert " src=" not in page


@pytest.mark.parametrize(
    "options",
    [{"num_topics": 0}, {"alpha": 0}, {"alpha": [1, 2]}, {"eta": -1}, {"epochs": 0}, {"max_df": 0}],
    ids=str,
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        tm.LDA(**options).fit(TEXTS)


def test_weights_are_not_counts():
    with pytest.raises(ValueError, match="whole counts"):
        tm.LDA().fit(tm.TfIdf().fit_transform(TEXTS))


def test_pyldavis_gets_its_own_map_without_complex_numbers(monkeypatch):
    import pyLDAvis

    model = tm.LDA(5, epochs=10).fit(planted_text())
    expected = np.real(pyLDAvis.js_PCoA(model.topic_word_))
    monkeypatch.setattr(np.linalg, "eig", None)
    found = model.to_pyldavis().topic_coordinates[["x", "y"]].to_numpy()
    np.testing.assert_allclose(abs(found), abs(expected), atol=1e-9)
