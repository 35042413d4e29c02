"""`effects` and `prevalence` of fitted models: bias, clusters, circularity and stored metadata."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import textmodels as tm
from textmodels.stats import observations

WORDS = np.array([[f"{letter}word{index}" for index in range(15)] for letter in "abc"])
WORDS[:, 0] = "shared"
TRUE_MEANS = np.array([[0.25, 0.45, 0.3], [0.45, 0.25, 0.3]])  # without and with the treatment


def sample_texts(rng, means, length):
    gammas = rng.gamma(2 * means) + 1e-12
    thresholds = (gammas / gammas.sum(axis=1, keepdims=True)).cumsum(axis=1)
    topics = (rng.random((len(means), length, 1)) > thresholds[:, None, :2]).sum(axis=2)
    return list(map(" ".join, WORDS[topics, rng.integers(15, size=topics.shape)]))


def simulate_study(seed, document_count=1200, length=10):
    rng = np.random.default_rng(seed)
    treatment, placebo = (rng.permutation(document_count) % 2 for _ in range(2))
    texts = sample_texts(rng, TRUE_MEANS[treatment], length)
    table = {"text": texts, "treatment": treatment, "placebo": placebo}
    return tm.Corpus(table, field="text", keep=["treatment", "placebo"])


def simulate_speeches(speech_count=30, paragraph_count=12, placebo_count=20):
    rng = np.random.default_rng(0)
    means = np.repeat(rng.dirichlet([1] * 3, speech_count), paragraph_count, axis=0)
    paragraphs = np.reshape(sample_texts(rng, means, 15), (speech_count, -1))
    columns = {f"placebo{index}": rng.permutation(speech_count) % 2 for index in range(placebo_count)}
    columns["email"] = [f"speaker{index}@example.org" for index in range(speech_count)]
    return {"text": list(map("\n\n".join, paragraphs)), **columns}


SPEECHES = simulate_speeches()
PARAGRAPHS = tm.Corpus(SPEECHES, field="text", keep=list(SPEECHES)[1:], split="paragraphs")


@pytest.fixture(scope="module")
def model():
    return tm.LDA(3, epochs=60, workers=1).fit(PARAGRAPHS)


def is_covered(table, expected):
    return (table["low"] <= expected) & (expected <= table["high"])


def test_intervals_cover_the_truth_for_short_documents():
    true_effects = TRUE_MEANS[1] - TRUE_MEANS[0]
    expected = np.column_stack([TRUE_MEANS[0], true_effects, np.zeros(3)]).ravel()
    estimates, shrunk_estimates, effect_hits, prevalence_hits = [], [], [], []
    for seed in range(12):
        corpus = simulate_study(seed)
        fitted = tm.LDA(3, seed=seed, workers=1).fit(corpus)
        order = np.argsort(
            np.argsort([top[0][0] for top in fitted.top_words(1, rank="frex")])
        )  # each topic's true index
        effects = fitted.effects("treatment + placebo")
        effect_hits.append(is_covered(effects, expected.reshape(3, 3)[order].ravel()))
        prevalence_hits.append(is_covered(fitted.prevalence("treatment"), TRUE_MEANS.T[order].ravel()))
        estimates.append(effects["estimate"][3 * order.argmin() + 1])
        shrunk_estimates.append(
            np.polyfit(corpus.metadata["treatment"], fitted.doc_topic_[:, order.argmin()], 1)[0]
        )
    assert np.mean(shrunk_estimates) < 0.18
    assert np.mean(estimates) == pytest.approx(0.2, abs=0.015)
    assert np.mean(effect_hits) >= 0.88 and np.mean(prevalence_hits) >= 0.88
    assert np.mean(np.array(effect_hits)[:, 2::3]) >= 0.89  # the placebo


def test_segments_of_one_source_are_a_cluster_by_default(model):
    def measure_rejection_rate(**options):
        tables = [model.effects(f"placebo{index}", **options) for index in range(20)]
        return 1 - np.mean([is_covered(table, 0)[1::2] for table in tables])

    assert measure_rejection_rate() < 0.12 < 0.3 < measure_rejection_rate(cluster=range(len(PARAGRAPHS)))
    expected = model.prevalence("placebo0", cluster="email")
    np.testing.assert_allclose(model.prevalence("placebo0")["low"], expected["low"])


def test_a_single_source_is_rejected():
    book = PARAGRAPHS[:12]
    with pytest.raises(ValueError, match="12 documents are in one cluster"):
        tm.LDA(2, epochs=2).fit(book).prevalence([0, 1] * 6)


def test_the_search_holds_out_whole_sources(monkeypatch):
    held_out = []
    monkeypatch.setattr(tm.LDA, "perplexity", lambda _, corpus: held_out.append(corpus) or 1)
    tm.search_topics(PARAGRAPHS, [2], seeds=1, model=tm.LDA(epochs=1))
    assert np.unique(held_out[0].metadata["_source"], return_counts=True)[1].tolist() == [12, 12, 12]


def test_save_omits_metadata_and_keeps_the_clusters(model, tmp_path):
    model.save(path := tmp_path / "model")
    assert b"example.org" not in path.read_bytes() and b"placebo" not in path.read_bytes()
    loaded, expected = tm.load(path), model.prevalence("placebo0")
    for estimate in loaded.prevalence, loaded.effects:
        with pytest.raises(ValueError, match=r"no column 'placebo0'.*include_metadata=True.*corpus="):
            estimate("placebo0")
    assert loaded.prevalence(PARAGRAPHS.metadata["placebo0"]) == expected
    assert loaded.prevalence("placebo0", corpus=PARAGRAPHS) == expected
    assert loaded.effects("placebo0", corpus=PARAGRAPHS) == model.effects("placebo0")
    line = tm.plot.prevalence(loaded, "placebo0", topics=0, corpus=PARAGRAPHS).lines[0]
    np.testing.assert_allclose(line.get_ydata(), expected["share"][:2])
    model.save(path, include_metadata=True)
    for other in tm.load(path), copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
        assert other.prevalence("placebo0") == expected


def test_files_hold_neither_file_names_nor_kept_columns_by_default(run):
    pd.DataFrame(SPEECHES).to_csv("speeches.csv")
    command = "topics speeches.csv --field text --keep email --num-topics 2 --epochs 2"
    assert (
        run(f"{command} -o private --checkpoint run")[0]
        == run(f"{command} -o full --include-metadata")[0]
        == 0
    )
    assert [b"example.org" in Path(name).read_bytes() for name in ("private", "run", "full")] == [
        False,
        False,
        True,
    ]
    Path("letters").mkdir()
    for index in range(3):
        Path(f"letters/patient{index}.txt").write_text(SPEECHES["text"][index])
    tm.LDA(2, epochs=2).fit(tm.Corpus("letters", split="paragraphs")).save("model")
    assert b"patient" not in Path("model").read_bytes()


def test_a_model_without_document_statistics_computes_them_from_the_corpus(model, monkeypatch):
    monkeypatch.setattr(observations, "_MAX_STORED_TOPICS", 2)
    large = tm.LDA(3, epochs=60, workers=1).fit(PARAGRAPHS)
    with pytest.raises(ValueError, match="Pass the fitted Corpus as corpus="):
        large.prevalence("placebo0")
    actual, expected = large.effects("placebo0", corpus=PARAGRAPHS), model.effects("placebo0")
    np.testing.assert_allclose(actual["high"], expected["high"], atol=1e-6)


def test_a_misspelled_column_is_not_attributed_to_save(model):
    with pytest.raises(ValueError, match=r"columns are: .*'placebo0'.*keep=\['placebo'\]") as error:
        model.prevalence("placebo")
    assert "include_metadata" not in str(error.value)


@pytest.mark.parametrize("table_type", [pd.DataFrame, dict])
def test_a_table_as_corpus_is_rejected_with_the_remedy(model, table_type):
    with pytest.raises(ValueError, match=rf"corpus is a {table_type.__name__}.*field=.*keep="):
        model.prevalence("placebo0", corpus=table_type(SPEECHES))


def test_a_reordered_corpus_is_rejected_though_its_lengths_match(model):
    with pytest.raises(ValueError, match="Document 0 of corpus is not the one"):
        model.effects("placebo0", corpus=PARAGRAPHS[::-1])


def test_a_model_of_a_matrix_takes_that_matrix():
    counts = csr_matrix(np.random.default_rng(0).poisson(np.tile([[3, 3, 0, 0], [0, 0, 3, 3]], (30, 1))))
    fitted = tm.LDA(2, epochs=40).fit(counts)
    shares = fitted.prevalence([0, 1] * 30, corpus=counts)["share"]
    np.testing.assert_allclose(np.sort(shares), [0, 0, 1, 1], atol=0.02)


def test_labels_are_rejected_under_any_name_or_coding(tmp_path):
    corpus, labels = simulate_study(0, 300), np.random.default_rng(1).integers(4, size=300)
    corpus.metadata.update(label=labels, coarser=labels < 2, finer=2 * labels + np.arange(300) % 2)
    fitted = tm.LabeledLDA(epochs=5).fit(corpus, labels)
    for name in "label", "coarser", "finer":
        for estimate, variable in (
            (fitted.effects, f"placebo + C({name})"),
            (fitted.prevalence, corpus.metadata[name]),
        ):
            with pytest.raises(ValueError, match="circular. Fit an LDA"):
                estimate(variable)
    assert np.isfinite(fitted.effects("placebo")["low"]).all()
    for name, has_intervals in ("label", False), ("placebo", True):
        fitted.report(tmp_path / "report.html", corpus, by=name)
        assert ("<b style" in (tmp_path / "report.html").read_text("utf-8")) == has_intervals


def test_dmr_rejects_its_own_covariates_and_unestimated_coefficients():
    corpus = simulate_study(0, 300)
    corpus.metadata["arm"] = np.where(corpus.metadata["treatment"], "treated", "control")
    fitted = tm.DMR(3, covariates="treatment", epochs=20).fit(corpus)
    for estimate, variable in (
        (fitted.effects, "placebo + C(treatment)"),
        (fitted.effects, "arm"),
        (fitted.prevalence, "arm"),
    ):
        with pytest.raises(ValueError, match="circular"):
            estimate(variable)
    assert np.isfinite(fitted.prevalence("placebo")["low"]).all()
    with pytest.raises(ValueError, match="after sweep 20, and this model has had 19"):
        _ = fitted.set_params(epochs=19).fit(corpus).coefficients_


def test_an_id_column_is_rejected():
    corpus = simulate_study(0, 300)
    corpus.metadata.update(id=[f"d{index}" for index in range(300)], number=range(300))
    fitted = tm.LDA(2, epochs=1).fit(corpus)
    for estimate, variable in (
        (fitted.effects, "id"),
        (fitted.effects, "C(number)"),
        (fitted.prevalence, "id"),
    ):
        with pytest.raises(ValueError, match="300 distinct values in 300 documents"):
            estimate(variable)
    with pytest.raises(ValueError, match="300 distinct values in 300 documents"):
        tm.DMR(2, covariates="id").fit(corpus)


def test_a_file_of_format_2_has_its_metadata_and_asks_for_the_corpus():
    from tests.support import examples

    loaded, corpus = tm.load(examples.SAVED / "DMR-2.safetensors"), examples.cleaned()
    with pytest.raises(ValueError, match="earlier release. Pass the fitted Corpus as corpus="):
        loaded.prevalence("label")
    shares = loaded.prevalence([0] * len(corpus), corpus=corpus)["share"]
    assert shares.sum() == pytest.approx(1, abs=0.05)
    assert loaded._metadata["label"].tolist() == corpus.metadata["label"].tolist()
