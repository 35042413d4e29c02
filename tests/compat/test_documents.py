"""TF-IDF, LSI, LDA, coherence and the indexes, against gensim."""

import itertools

import gensim
import numpy as np
import pytest

import textmodels as tm
from tests.support.gensim_programs import program
from tests.support.samples import planted_text
from textmodels import compat

LdaModel = compat.models.LdaModel
SMART = ["".join(letters) for letters in itertools.product("nbldaL", "nftp", "ncu")][::5]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"normalize": False},
        {"pivot": 3, "slope": 0.4},
        {"wlocal": np.sqrt, "wglobal": lambda frequency, total: 1 / frequency},
        {"smartirs": "nfn", "pivot": 2},
        *({"smartirs": letters} for letters in SMART),
    ],
    ids=lambda options: str(options.get("smartirs", list(options))),
)
def test_tfidf(alike, lee, options):
    def job(g):
        model = g.models.TfidfModel(lee.bags[:40], **options)
        by_dictionary = g.models.TfidfModel(dictionary=lee.words, **options)
        later = lee.bags[35:45]
        return [
            model.idfs,
            model.dfs,
            list(model[iter(later)]),
            model[later][1],
            by_dictionary[later[0]],
        ]

    alike(job)
    assert compat.models.TfidfModel(lee.bags, **options)[[]] == []


@pytest.mark.parametrize("num_best", [None, 4])
@pytest.mark.parametrize("kind", ["MatrixSimilarity", "SparseMatrixSimilarity", "Similarity"])
def test_indexes(alike, lee, kind, num_best, tmp_path):
    size, rng = len(lee.words), np.random.default_rng(0)  # Random weights, so that no two cosines tie.
    bags = [[(term, count + rng.random()) for term, count in bag] for bag in [*lee.bags[:30], []]]

    def job(g):
        if kind == "Similarity":
            index = g.similarities.Similarity(str(tmp_path / "shard"), bags[:9], size, num_best, shardsize=8)
            index.add_documents(bags[9:])
        else:
            index = getattr(g.similarities, kind)(bags, num_best=num_best, num_features=size)
        vector = g.matutils.sparse2full(lee.bags[50], size)
        return [
            len(index),
            index[lee.bags[40]],
            list(index[lee.bags[40:43]]),
            index[vector],
            list(index)[:30],
        ]

    alike(job, 1e-5)


def test_the_search_program(lee):
    ours, theirs = (program("search", is_swapped)(lee.documents, 50) for is_swapped in (True, False))
    assert (ours["ids"], ours["bags"]) == (theirs["ids"], theirs["bags"])
    assert np.allclose(np.concatenate(ours["weights"]), np.concatenate(theirs["weights"]), rtol=1e-12)
    assert np.allclose(ours["by terms"], theirs["by terms"], atol=1e-6)
    assert np.allclose(ours["singular values"][:10], theirs["singular values"][:10], rtol=0.003)
    assert np.abs(np.sum(ours["factors"][:5] * theirs["factors"][:5], axis=1)).min() > 0.995
    assert np.corrcoef(np.ravel(ours["by factors"]), np.ravel(theirs["by factors"]))[0, 1] > 0.95


def test_lsi_of_full_rank_in_two_parts(alike, lee):
    def job(g):
        model = g.models.LsiModel(lee.bags[:4], 9, lee.words)
        model.add_documents(lee.bags[4:7], decay=0.5)
        model.projection.u *= np.sign(model.projection.u.sum(axis=0))
        topics = (
            [weight for _, weight in model.show_topic(1, 3)],
            model.print_topics(2, 1),
            len(model.show_topics()),
        )
        rows = model[lee.bags[9]], list(model[lee.bags[9:12]]), model.__getitem__(lee.bags[9], scaled=True)
        return [model.projection.s, model.get_topics(), topics, rows, model[[]], model.docs_processed]

    alike(job, 1e-4)


@pytest.mark.parametrize("measure", ["u_mass", "c_v", "c_uci", "c_npmi"])
def test_coherence(alike, lee, measure):
    topics = [
        ["palestinian", "israeli", "arafat", "police", "unknown"],
        ["fire", "sydney", "test"],
        [1, 5, 9],
    ]

    def job(g):
        sources = {"texts": [*lee.texts, [], ["nothing"]], "dictionary": lee.words, "processes": 1}
        model = g.models.CoherenceModel(topics=topics, coherence=measure, **sources)
        return [model.get_coherence(), model.get_coherence_per_topic(with_std=True, with_support=True)]

    alike(job, 1e-6)


@pytest.fixture(scope="module")
def planted():
    texts = [text.split() for text in planted_text(400)]
    words = compat.corpora.Dictionary(texts)
    return texts, words, list(map(words.doc2bow, texts))


def groups_of(model):
    return [
        {int(word[1:]) // 10 for word, _ in model.show_topic(topic, 5)} for topic in range(model.num_topics)
    ]


def test_lda_answers_as_gensims_with_the_same_topics(planted):
    _, words, bags = planted
    ours = LdaModel(bags, 4, words, alpha="asymmetric", random_state=0, per_word_topics=True)
    assert len(set.union(*groups_of(ours))) >= 3
    theirs = gensim.models.LdaModel(None, 4, words, alpha="asymmetric", per_word_topics=True, random_state=0)
    theirs.state.sstats[:] = ours.state.sstats
    theirs.sync_state()
    assert np.allclose(ours.alpha, theirs.alpha) and np.allclose(ours.eta, theirs.eta)
    assert np.allclose(ours.get_topics(), theirs.get_topics()) and np.allclose(
        ours.expElogbeta, theirs.expElogbeta
    )
    assert ours.print_topics(4, 1) == theirs.print_topics(4, 1)
    assert [topic for topic, _ in ours.show_topics(3)] == [topic for topic, _ in theirs.show_topics(3)]
    assert np.abs(ours.inference(bags)[0] - theirs.inference(bags)[0]).mean() < 0.15
    assert ours.log_perplexity(bags, 900) == pytest.approx(theirs.log_perplexity(bags, 900), abs=0.02)
    for found, expected in zip(ours[bags[:9]], theirs[bags[:9]], strict=True):
        assert max(found[0], key=lambda cell: cell[1])[0] == max(expected[0], key=lambda cell: cell[1])[0]
        assert [word for word, _ in found[1]] == [word for word, _ in expected[1]]
    assert np.allclose(ours.get_term_topics(3, 0.02), theirs.get_term_topics(3, 0.02), atol=0.001)
    assert np.allclose(
        *([score for _, score in model.top_topics(bags, topn=4)] for model in (ours, theirs)), atol=0.05
    )
    for distance in "hellinger", "kullback_leibler", "jensen_shannon":
        assert np.allclose(*(model.diff(model, distance)[0] for model in (ours, theirs)), atol=1e-5)
    assert ours.get_document_topics(bags[3]) == list(ours.get_document_topics(bags))[3]
    assert len(ours.get_document_topics([], minimum_probability=0)) == 4


def test_lda_updates_priors_and_metrics(planted):
    _, words, bags = planted
    metrics = [
        compat.models.callbacks.PerplexityMetric(bags),
        compat.models.callbacks.ConvergenceMetric(title="moved"),
    ]
    model = LdaModel(bags[:200], 4, words, passes=3, alpha="auto", random_state=0, callbacks=metrics)
    assert [len(model.metrics[name]) for name in ("Perplexity", "moved")] == [3, 3]
    assert model.alpha.max() < 0.2 and (model.eta == 0.25).all()
    before = groups_of(model)
    model.update(bags[200:])
    assert groups_of(model) == before and model.state.sstats.sum() == words.num_pos
    other = compat.models.LdaMulticore(bags, 4, words, workers=2, eta="auto", random_state=0)
    assert (other.alpha == 0.25).all() and other.eta[0] != 0.25


def test_lda_on_weights_warns_and_finds_the_topics(planted):
    _, words, bags = planted
    with pytest.warns(tm.DataWarning, match="scaled and rounded"):
        model = LdaModel(compat.models.TfidfModel(bags)[bags], 8, words, random_state=0)
    assert all({group} in groups_of(model) for group in range(4))


def test_the_topics_program(lee):
    ours, theirs = (
        program("topics", swap)(lee.documents[:250], lee.documents[250:], 8) for swap in (True, False)
    )
    assert all(ours[measure] > theirs[measure] for measure in ("c_v", "NPMI", "bound"))


def test_a_users_own_transformation_is_not_bypassed(lee):
    class Doubled(compat.models.TfidfModel):
        def __getitem__(self, bow):
            is_many, bow = compat.utils.is_corpus(bow)
            return (
                self._apply(bow) if is_many else [(i, 2 * weight) for i, weight in super().__getitem__(bow)]
            )

    doubled, plain = (
        compat.matutils.corpus2csc(kind(lee.bags)[lee.bags]) for kind in (Doubled, Doubled.__base__)
    )
    assert abs(doubled - 2 * plain).max() < 1e-12


def test_lsi_finds_the_exact_singular_values(lee):
    exact = np.linalg.svd(compat.matutils.corpus2dense(lee.bags, len(lee.words)), compute_uv=False)[:50]
    ours, theirs = (g.models.LsiModel(lee.bags, 50, random_seed=0).projection.s for g in (compat, gensim))
    assert np.abs(ours - exact).max() < 0.01 * exact[-1] and np.abs(theirs - exact).max() < 0.1 * exact[-1]


def test_lda_weighs_a_document_of_fractions(planted):
    _, words, bags = planted
    model, ids = LdaModel(bags, 8, words, random_state=0), words.token2id
    leaders = [
        max(
            model[[(ids["w1"], a), (ids["w2"], a), (ids["w11"], b), (ids["w12"], b)]],
            key=lambda cell: cell[1],
        )[0]
        for a, b in [(0.9, 0.001), (0.001, 0.9)]
    ]
    assert [groups_of(model)[topic] for topic in leaders] == [{0}, {1}]


@pytest.mark.parametrize("counts", [np.full((4, 40), np.nan), np.ones((400, 40)), np.full((4, 40), -1.0)])
def test_damaged_counts_reach_no_kernel(planted, counts, tmp_path):
    _, words, bags = planted
    model = LdaModel(None, 4, words)
    model.state.sstats = counts
    model.save(tmp_path / "model")
    for call in lambda: model.update(bags), lambda: model[bags[0]], lambda: LdaModel.load(tmp_path / "model"):
        with pytest.raises(ValueError, match="sstats must be counts"):
            call()


def test_fewer_factors_can_be_asked_for_later(lee):
    model = compat.models.LsiModel(lee.bags, 10)
    whole, model.num_topics = model[lee.bags[0]], 3
    assert np.allclose(model[lee.bags[0]], whole[:3]) and len(model.print_topics()) == 3
