"""WEAT, the bootstrap and semantic change."""

import pickle
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import textmodels as tm
from tests.support.samples import planted_text

TEXTS = planted_text()
SETS = ["w0", "w1", "w2"], ["w10", "w11", "w12"], ["w3", "w4"], ["w13", "w14"]


def small(**options):
    return tm.Word2Vec(8, **{"sample": 0, "epochs": 2, "workers": 1} | options)


@pytest.fixture(scope="module")
def bootstrap():
    return tm.Bootstrap(small(), runs=5).fit(iter(TEXTS))


@pytest.mark.parametrize(("n_x", "n_y"), [(4, 4), (6, 2), (1, 5), (10, 10)])
def test_weat_equals_a_direct_computation(n_x, n_y):
    wv = tm.KeyedVectors(range(40), np.random.default_rng(n_x).normal(size=(40, 5)))
    x, y, a, b = range(n_x), range(n_x, n_x + n_y), range(30, 34), range(34, 40)
    leanings = [
        np.mean([wv.similarity(w, key) for key in a]) - np.mean([wv.similarity(w, key) for key in b])
        for w in [*x, *y]
    ]
    sums = np.array([sum(some) for some in combinations(leanings, n_x)])
    found = wv.weat(x, y, a, b)
    size = (np.mean(leanings[:n_x]) - np.mean(leanings[n_x:])) / np.std(leanings, ddof=1)
    assert found.effect_size == pytest.approx(size, abs=1e-5)
    assert found.p_value == pytest.approx(np.mean(sums >= sums[0]), abs=0.005 if len(sums) > 10**5 else 1e-9)
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("sets", "error", "message"),
    [
        (([0], [1], [2], [9]), KeyError, "9 is not in"),
        (([0], [], [2], [3]), ValueError, "y has no words"),
        (([0, 1], [1], [2], [3]), ValueError, "1 is in both x and y"),
        (([0, 0], [1], [2], [3]), ValueError, "given twice"),
        (("ab", [1], [2], [3]), TypeError, "A list of keys"),
        (([0], [1], [2], [3]), ValueError, "no effect size"),
    ],
)
def test_weat_names_what_is_wrong(sets, error, message):
    with pytest.raises(error, match=message):
        tm.KeyedVectors(range(4), np.eye(4)).weat(*sets)


def test_an_interval_is_the_mean_and_t_deviations(bootstrap):
    cosines = [run.similarity("w1", "w12") for run in bootstrap.vectors_]
    expected = stats.t.interval(0.8, 4, np.mean(cosines), np.std(cosines, ddof=1))
    assert bootstrap.similarity("w1", "w12", level=0.8) == pytest.approx((np.mean(cosines), *expected))
    sizes = [run.weat(*SETS).effect_size for run in bootstrap.vectors_]
    expected = stats.t.interval(0.95, 4, np.mean(sizes), np.std(sizes, ddof=1))
    assert bootstrap.weat(*map(iter, SETS)) == pytest.approx((np.mean(sizes), *expected))
    assert len({run.counts[0] for run in bootstrap.vectors_}) > 1


def test_neighbours_have_their_intervals_and_shares(bootstrap):
    table = bootstrap.most_similar("w1", topn=4)
    means = {word: bootstrap.similarity("w1", word) for word in bootstrap.vectors_[0] if word != "w1"}
    assert table["key"].tolist() == sorted(means, key=means.get, reverse=True)[:4]
    tops = [dict(run.most_similar("w1", topn=4)) for run in bootstrap.vectors_]
    for key, *interval, share in zip(*table.values(), strict=True):
        assert interval == pytest.approx(means[key], abs=1e-5)
        assert share == np.mean([key in top for top in tops])


def test_words_that_some_runs_lack_are_reported():
    texts = [*TEXTS, *["w1 often " * 5] * 2, *["w1 seldom"] * 3]
    bootstrap = tm.Bootstrap(small(epochs=1), runs=20).fit(texts)
    n_lacking = sum("often" not in run for run in bootstrap.vectors_)
    with pytest.warns(tm.DataWarning, match=f"{n_lacking} of the 20 runs lack a rare word: 'often'"):
        assert np.isfinite(bootstrap.similarity("w1", "often")).all()
    with pytest.raises(ValueError, match="'seldom'. Too few are left"):
        bootstrap.most_similar("seldom")
    with pytest.raises(KeyError, match="'never' is not in any run"):
        bootstrap.similarity("w1", "never")
    assert "seldom" not in bootstrap.most_similar("w1", topn=100)["key"]


@pytest.mark.parametrize(
    "model",
    [
        tm.GloVe(4, epochs=2, cell_weight=np.sqrt),
        tm.PMIEmbedding(4),
        tm.FastText(4, sample=0),
        tm.LSI(4, tokenizer=tm.Tokenizer(stop_words=["w5"])),
        tm.Doc2Vec(4, sample=0, epochs=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_any_model_of_word_vectors_is_refitted_and_saved(model, tmp_path):
    (bootstrap := tm.Bootstrap(model, runs=2).fit(TEXTS)).save(tmp_path / "runs")
    for other in tm.load(tmp_path / "runs", mmap=True), pickle.loads(pickle.dumps(bootstrap)):
        assert other.most_similar("w1") == bootstrap.most_similar("w1")
        assert type(other.model) is type(model)
    assert not model.__sklearn_is_fitted__()


def test_the_seed_fixes_the_runs(bootstrap):
    again, other = (tm.Bootstrap(small(), runs=5, seed=seed).fit(TEXTS) for seed in (0, 1))
    assert again.similarity("w1", "w2") == bootstrap.similarity("w1", "w2") != other.similarity("w1", "w2")


def test_what_cannot_be_resampled_is_refused():
    with pytest.raises(TypeError, match="must learn word vectors"):
        tm.Bootstrap(tm.LDA()).fit(TEXTS)
    with pytest.raises(ValueError, match="runs must be at least 2"):
        tm.Bootstrap(small(), runs=1).fit(TEXTS)
    with pytest.raises(ValueError, match='split="paragraphs"'):
        tm.Bootstrap(small()).fit([" ".join(TEXTS)])
    with pytest.raises(ValueError, match="9 documents with words, and resampling needs at least 10"):
        tm.Bootstrap(small(), runs=2).fit(TEXTS[:9])
    with pytest.raises(ValueError, match="No word occurs min_count=9999 times in both"):
        tm.semantic_change(TEXTS, TEXTS, min_count=9999)
    with pytest.raises(tm.NotFittedError):
        tm.Bootstrap(small()).similarity("w1", "w2")


def test_a_word_that_only_became_rarer_has_not_changed():
    before, rng = planted_text(1500), np.random.default_rng(0)
    after = [
        [w for w in text.split() if w != "w1" or rng.random() < 0.06] for text in planted_text(1500, seed=1)
    ]
    table = tm.semantic_change([text.split() for text in before], after, model=small(), runs=5)
    assert table["low"][table["key"] == "w1"] < 0


def test_swapped_words_come_first_and_few_others_are_findings(articles):
    pieces = [words[at : at + 200] for words in articles[:300] for at in range(0, len(words), 200)]
    is_before, swap = np.random.default_rng(0).random(len(pieces)) < 0.5, {"war": "water", "water": "war"}
    before = [piece for piece, chosen in zip(pieces, is_before, strict=True) if chosen]
    after = [
        [swap.get(w, w) for w in piece] for piece, chosen in zip(pieces, is_before, strict=True) if not chosen
    ]
    table = tm.semantic_change(before, after, model=tm.Word2Vec(32, epochs=3, workers=1), runs=4)
    assert list(table) == ["key", "change", "low", "high", "before", "after"]
    assert set(table["key"][:2]) == set(swap)
    assert (table["low"][:2] > table["change"][2]).all()
    assert np.mean(table["low"] > 0) < 0.05
    assert not set(table["before"][0]) & set(table["after"][0])


def test_every_interval_takes_a_level(bootstrap):
    def widths(**level):
        pair, nearest = bootstrap.similarity("w0", "w1", **level), bootstrap.most_similar("w0", 1, **level)
        effect = bootstrap.weat(*SETS, **level)
        return np.array(
            [
                pair.estimate - pair.low,
                (nearest["similarity"] - nearest["low"])[0],
                effect.estimate - effect.low,
            ]
        )

    np.testing.assert_allclose(widths(level=0.5) / widths(), stats.t.ppf(0.75, 4) / stats.t.ppf(0.975, 4))
    with pytest.raises(ValueError, match="level"):
        bootstrap.weat(*SETS, level=95)
    with pytest.raises(ValueError, match="level"):
        bootstrap.most_similar("w0", level=95)


def make_segments(source_count, segment_count=30, first_source=0):
    """Return a corpus in which each segment of source i contains the word "source{i}" once."""
    sources = np.arange(source_count * segment_count) % source_count
    segments = [
        [*TEXTS[row % len(TEXTS)].split(), f"source{first_source + i}"] for row, i in enumerate(sources)
    ]
    corpus = tm.Corpus(segments)
    corpus.metadata["_source"] = sources
    return corpus


@pytest.fixture
def fitted_corpora(monkeypatch):
    corpora, fit = [], tm.PMIEmbedding.fit
    monkeypatch.setattr(tm.PMIEmbedding, "fit", lambda model, X: corpora.append(X) or fit(model, X))
    return corpora


def count_source_words(corpus):
    counts = zip(corpus.vocabulary, corpus.vocabulary.counts, strict=True)
    return [count for word, count in counts if word.startswith("source")]


def test_bootstrap_draws_the_segments_of_a_source_together(fitted_corpora):
    tm.Bootstrap(tm.PMIEmbedding(4), runs=3).fit(make_segments(12))
    for counts in map(count_source_words, fitted_corpora):
        assert sum(counts) == 12 * 30 and max(counts) > 30 and not any(count % 30 for count in counts)
    with pytest.raises(ValueError, match="3 sources.*del corpus.metadata"):
        tm.Bootstrap(tm.PMIEmbedding(4)).fit(corpus := make_segments(3))
    del corpus.metadata["_source"]
    for independent_segments in corpus, make_segments(1):
        assert len(tm.Bootstrap(tm.PMIEmbedding(4), runs=2).fit(independent_segments).vectors_) == 2


def test_control_shuffles_whole_sources_and_matches_token_counts(fitted_corpora):
    before, after = make_segments(6, 60), make_segments(36, 10, first_source=6)
    tm.semantic_change(before, after, model=tm.PMIEmbedding(4), runs=3, min_count=10)
    for real, shuffled in zip(fitted_corpora[::4], fitted_corpora[2::4], strict=True):
        assert set(count_source_words(shuffled)) == {10, 60}
        assert shuffled.n_tokens == pytest.approx(real.n_tokens, rel=0.1)


def test_document_length_is_not_a_change_of_meaning(articles):
    chunks = [words[at : at + 120] for words in articles[:80] for at in range(0, len(words), 120)]
    after = [chunk[at : at + 6] for chunk in chunks[1::2] for at in range(0, len(chunk), 6)]
    table = tm.semantic_change(chunks[::2], after, model=tm.Word2Vec(24, epochs=3, workers=1), runs=4)
    assert np.mean(table["low"] > 0) < 0.05 and abs(table["change"].mean()) < 0.02
