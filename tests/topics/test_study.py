"""Steering topics, reading them, and estimating how they differ."""

import json
import pickle
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.sparse import csr_matrix
from scipy.stats import rankdata

import textmodels as tm
from textmodels.corpus.function_words import FUNCTION_WORDS
from textmodels.topics import document_priors

HOSTILE = '<script>alert("x")</script>'


def planted(n=400, length=40, seed=0):
    """Topic t has the words t0 to t19. Group "b" has more of topic a, and later years more of topic c."""
    rng = np.random.default_rng(seed)
    group, year = rng.choice(["a", "b"], n), rng.integers(1950, 2020, n)
    priors = 0.3 * np.exp(np.column_stack([1.0 * (group == "b"), np.zeros(n), 0.03 * (year - 1985)]))
    shares = np.array([rng.dirichlet(prior) for prior in priors])
    texts = [
        " ".join(f"{t}{rng.integers(20)}" for t in rng.choice(list("abc"), length, p=row)) for row in shares
    ]
    return {"text": texts, "group": group, "year": year, "speech": np.arange(n) // 4}, shares


TABLE, SHARES = planted()
CORPUS = tm.Corpus(TABLE, field="text", keep=["group", "year", "speech"])
SEEDS = {"first": ["A0"], "second": ["b0", "b1"], "third": ["c0"]}


@pytest.fixture(scope="module")
def model():
    return tm.LDA(3, seed_words=SEEDS, epochs=90).fit(CORPUS)


def letters(model):
    return ["".join({word[0] for word, _ in top}) for top in model.top_words(15)]


@pytest.mark.parametrize("seed", range(3))
def test_seeds_put_topics_in_order_and_are_not_counted(seed):
    seeded = tm.LDA(3, seed_words=SEEDS, seed_weight=3, epochs=40, seed=seed).fit(CORPUS)
    assert (letters(seeded), seeded.topic_names_) == (["a", "b", "c"], list(SEEDS))
    assert seeded.topic_word_.max() < 0.07


def test_unknown_seed_words_are_reported():
    with pytest.warns(tm.DataWarning, match="too rare .*'zebra'"):
        tm.LDA(3, seed_words={"x": ["a0", "zebra"]}, epochs=1).fit(CORPUS)
    with pytest.raises(ValueError, match="No seed word of 'x'"):
        tm.LDA(3, seed_words={"x": ["zebra"]}).fit(CORPUS)
    with pytest.raises(TypeError, match="list of words"):
        tm.LDA(3, seed_words={"x": "a0"}).fit(CORPUS)


def test_a_document_between_two_topics_gets_half_of_each():
    """Its token moves in nearly every sweep, so samples of even sweeps alone would all agree."""
    texts = ["a1 a2 a3"] * 200 + ["b1 b2 b3"] * 200 + [f"rare{i}" for i in range(100)]
    labels = [["a"]] * 200 + [["b"]] * 200 + [["a", "b"]] * 100
    model = tm.LabeledLDA(min_df=1, max_df=1.0).fit(texts, labels)
    assert np.abs(model.doc_topic_[400:, 0] - 0.5).mean() < 0.1


def test_shares_are_averaged_over_late_sweeps():
    texts = [" ".join(f"w{i}" for i in row) for row in np.random.default_rng(0).integers(9, size=(300, 4))]
    states = []

    def note(model, epoch):
        states.append(model.doc_topic_ * 6 - 1)

    tm.LDA(2, alpha=1, eta=1000, epochs=90, optimize_priors=False).fit(texts, callback=note)
    assert np.allclose(states[30], states[30].round())  # one sample
    assert np.allclose(states[-1] * 10, (states[-1] * 10).round())  # ten
    assert states[-1].std() < states[30].std() / 2


LABELS = [[name for name, share in zip("abc", row, strict=True) if share > 0.03] for row in SHARES]


def test_labelled_topics_rank_the_labels_of_new_documents():
    labelled = tm.LabeledLDA(epochs=40).fit(CORPUS, LABELS)
    assert letters(labelled) == labelled.topic_names_ == labelled.classes_.tolist() == ["a", "b", "c"]
    assert [
        [name for name, share in zip("abc", row, strict=True) if share] for row in labelled.doc_topic_
    ] == LABELS
    later, shares = planted(seed=1)
    assert np.mean(labelled.transform(later["text"]).argmax(axis=1) == shares.argmax(axis=1)) > 0.88


def test_extra_topics_take_the_words_of_no_label():
    texts = [f"{word} {word}s common usual" for word in ["red", "blue"] * 50] + ["common usual"]
    labelled = tm.LabeledLDA(extra_topics=1, alpha=1, epochs=200).fit(texts, [1, 2] * 50 + [[]])
    assert [{word for word, _ in top} for top in labelled.top_words(2)] == [
        {"red", "reds"}, {"blue", "blues"}, {"common", "usual"},
    ]  # fmt: skip
    with pytest.raises(ValueError, match="Document 100 has no label"):
        tm.LabeledLDA().fit(texts, [1, 2] * 50 + [[]])
    with pytest.raises(ValueError, match="101 documents, and labels for 2"):
        tm.LabeledLDA().fit(texts, [1, 2])


def test_dmr_recovers_planted_coefficients():
    corpus = tm.Corpus(planted(2000)[0], field="text", keep=["group", "year"])
    fitted = tm.DMR(3, covariates=["group", "year"], epochs=150, seed=1).fit(corpus)
    found = pd.DataFrame(fitted.coefficients_).pivot(index="topic", columns="term", values="estimate")
    found = found.set_axis(letters(fitted)).sort_index()
    np.testing.assert_allclose(found["group[b]"] - found["group[a]"], [1, 0, 0], atol=0.2)
    np.testing.assert_allclose(found["year"], [0, 0, 0.03], atol=0.005)
    blank = tm.Corpus(
        {"t": ["", ""], "group": ["a", "b"], "year": [1985] * 2}, field="t", keep=["group", "year"]
    )
    np.testing.assert_allclose(
        fitted.transform(blank)[:, letters(fitted).index("a")], [1 / 3, 0.58], atol=0.05
    )
    blank.metadata["year"] = [1985, None]
    with pytest.raises(ValueError, match="Document 1 has no 'year'"):
        fitted.transform(blank)


def test_the_command_applies_dmr(run):
    fitted = tm.DMR(3, covariates="group", epochs=30).fit(CORPUS)
    fitted.save("model")
    pd.DataFrame(TABLE).to_csv("posts.csv")
    assert run("topics posts.csv --field text --apply model --rows rows.csv")[0] == 0
    np.testing.assert_allclose(pd.read_csv("rows.csv").iloc[:, 2:], fitted.transform(CORPUS), rtol=1e-4)


def test_the_gradient_of_the_evidence_equals_its_differences():
    rng = np.random.default_rng(0)
    tally = document_priors._Tally(csr_matrix(rng.poisson(1, (30, 4)).astype(float)), np.arange(30) % 3)
    table = rng.random((3, 4)) + 0.1
    differences = approx_fprime(table.ravel(), lambda flat: tally.evidence(flat.reshape(3, 4)))
    np.testing.assert_allclose(tally.gradient(table).ravel(), differences, atol=1e-3)


MAKERS = {
    "seeded": lambda **options: tm.LDA(3, seed_words=SEEDS, epochs=36, **options),
    "labelled": lambda **options: tm.LabeledLDA(extra_topics=1, epochs=36, **options),
    "dmr": lambda **options: tm.DMR(3, covariates=["group", "year"], epochs=36, **options),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_a_resumed_run_ends_as_an_unbroken_one_and_is_stored_whole(kind, tmp_path):
    whole = MAKERS[kind](workers=1).fit(CORPUS, LABELS)
    MAKERS[kind]().fit(CORPUS, LABELS, checkpoint=tmp_path / "run", callback=lambda _, epoch: epoch == 31)
    resumed = MAKERS[kind](workers=2).fit(CORPUS, LABELS, checkpoint=tmp_path / "run")
    whole.topic_names_[0] = resumed.topic_names_[0] = "mine"
    resumed.save(tmp_path / "model")
    for copy in resumed, tm.load(tmp_path / "model"), pickle.loads(pickle.dumps(resumed)):
        np.testing.assert_array_equal(copy.doc_topic_, whole.doc_topic_)
        np.testing.assert_array_equal(copy.transform(CORPUS[:9]), whole.transform(CORPUS[:9]))
        assert copy.summary() == whole.summary()
        assert copy.prevalence("speech", corpus=CORPUS) == whole.prevalence("speech")
    resumed.topic_names_ = ["one"]
    with pytest.raises(ValueError, match="topic_names_ must be a list of"):
        resumed.save(tmp_path / "model")


def uniform_text(function_words, n_documents, length):
    """Half function words, and a subject that is in most documents."""
    rng = np.random.default_rng(0)
    chances = 1 / np.arange(1, len(function_words) + 1)

    def words():
        yield from rng.choice(function_words, length // 2, p=chances / chances.sum())
        yield from ["taxes"] * rng.poisson(length / 20) * 2 * (rng.random() < 0.5)
        yield from (f"word{i}x" for i in rng.integers(1500, size=length // 2))

    return [" ".join(words()) for _ in range(n_documents)]


@pytest.mark.parametrize(("n_documents", "length"), [(3000, 14), (400, 100), (12, 5000)])
@pytest.mark.parametrize("language", ["en", "es", "unlisted"])
def test_the_default_vocabulary_drops_function_words_and_keeps_the_subject(language, n_documents, length):
    listed = FUNCTION_WORDS.get(language, "ja on ei se hän että oli ovat mutta kun").split()
    listed = [word for word in listed if len(word) > 1][:60]
    fitted = tm.LDA(2, epochs=1).fit(uniform_text(listed, n_documents, length))
    assert "taxes" in fitted.words_
    assert fitted.dropped_words_[:2] == listed[:2]
    assert set(listed[: 2 if language == "unlisted" else 60]) <= set(fitted.dropped_words_) <= set(listed)


def test_function_words_are_dropped_if_the_list_of_another_language_matches_by_coincidence():
    czech = ["a", "se", "na", "to", "je", "že", "do", "i", "ale", "on", "by", "jak", "od", "po", "my"]
    english_quotations = " ".join(FUNCTION_WORDS["en"].split()[:25])
    fitted = tm.LDA(2, epochs=1).fit([*uniform_text(czech, 400, 100), english_quotations])
    assert {"se", "na", "je", "že", "ale"} <= set(fitted.dropped_words_)
    assert "taxes" in fitted.words_


@pytest.mark.parametrize("tokenizer", [None, "whitespace"])
def test_the_default_vocabulary_drops_web_addresses(tokenizer):
    links = ["https://t.co/x", "http://bit.ly/y", "www.z.com/w.html", "t.co/v"]
    texts = [f"football goal match score team fans {link}" for link in links * 10]
    assert set(tm.LDA(2, epochs=1, tokenizer=tokenizer).fit(texts).words_) - set("xyzwv") == set(
        texts[0].split()[:-1]
    )


@pytest.mark.parametrize("tokenizer", [None, "whitespace"])
def test_the_default_vocabulary_drops_the_suffixes_of_email_addresses(tokenizer):
    fitted = tm.LDA(2, epochs=1, tokenizer=tokenizer).fit(["orbit launch rocket ann@lab.edu"] * 5)
    assert fitted.dropped_words_ == ["ann@lab.edu" if tokenizer else "edu"]


def test_words_that_resemble_web_addresses_are_kept():
    texts = ["net income fell a bit"] * 30 + ["see www.example.com"]
    assert {"net", "bit"} <= set(tm.LDA(2, epochs=1).fit(texts).words_)
    pages = ["https://example.com/a", "https://example.com/b"]
    assert tm.LDA(2, epochs=1).fit([pages] * 5).words_ == pages


def test_a_released_checkpoint_goes_on_under_its_own_vocabulary(tmp_path):
    from tests.support import examples

    (path := tmp_path / "run").write_bytes(
        (examples.SAVED / "checkpoints/local-459fdeb.lda.checkpoint").read_bytes()
    )
    make, text = examples.RESUMABLE["lda"], examples.CHECKPOINT_TEXT
    first = make().fit(text, checkpoint=path, callback=lambda _, epoch: epoch == 3)
    assert make().fit(text, checkpoint=path).words_ == first.words_
    assert set(first.dropped_words_) - set(make().fit(text).dropped_words_) - {"i\u0307zmir's"}


def test_frex_top_documents_and_the_summary_equal_their_definitions(model):
    beta, theta, summary = model.topic_word_, model.doc_topic_, model.summary()
    ranks = [rankdata(values, axis=1) for values in (beta, beta / beta.sum(axis=0))]
    best = np.argsort(1 / ranks[0] + 1 / ranks[1], kind="stable")[:, :5]
    assert [[word for word, _ in top] for top in model.top_words(5, rank="frex")] == np.take(
        model.words_, best
    ).tolist()
    assert [[at for at, _ in top] for top in model.top_documents(4)] == np.argsort(-theta.T, kind="stable")[
        :, :4
    ].tolist()
    np.testing.assert_allclose(summary["share"], theta.mean(axis=0))
    np.testing.assert_allclose(summary["coherence"], model.coherence(CORPUS))
    assert summary["exclusivity"].min() > 0.99


@pytest.mark.parametrize("length", [30, 140])
def test_c_v_equals_gensim_s(length):
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    rng = np.random.default_rng(
        0
    )  # No word comes twice in a document, which gensim's window would mishandle.
    texts = [[f"w{i}" for i in rng.permutation(400)[: rng.integers(1, length)]] for _ in range(80)]
    fitted = tm.LDA(3, epochs=5).fit(texts)
    topics = [[word for word, _ in top] for top in fitted.top_words(10)]
    theirs = CoherenceModel(topics=topics, texts=texts, dictionary=Dictionary(texts), processes=1)
    np.testing.assert_allclose(
        fitted.coherence(texts, measure="c_v"), theirs.get_coherence_per_topic(), atol=1e-6
    )


def test_the_search_finds_the_planted_number_of_topics():
    table = tm.search_topics(CORPUS, [2, 3, 8], seeds=2, model=tm.LDA(epochs=60))
    assert list(table) == ["num_topics", "perplexity", "coherence", "exclusivity", "stability"]
    assert table["perplexity"][1] < 0.9 * table["perplexity"][0]
    assert table["stability"][1] > 0.99 > table["stability"][2]
    panels = tm.plot.search(table).child_axes
    assert panels[3].lines[0].get_ydata().tolist() == table["stability"].tolist()


def test_what_cannot_be_estimated_is_said(model):
    assert np.isnan(model.prevalence("speech", cluster="speech")["low"]).all()
    with pytest.warns(tm.DataWarning, match="1 of 400 documents lack a value"):
        model.prevalence([None, *TABLE["group"][1:]])
    for formula, message in (
        ("party", "columns are: 'group'"),
        ("year + I(2 * year)", "apart"),
        ("y ~ year", "only"),
    ):
        with pytest.raises(ValueError, match=message):
            model.effects(formula)
    with pytest.raises(ValueError, match="no column 'party'"):
        model.prevalence("party")


def test_a_constant_covariate_has_no_effect():
    corpus = tm.Corpus({"text": TABLE["text"][:60], "rate": [0.1] * 60}, field="text", keep=["rate"])
    found = tm.DMR(3, covariates="rate", epochs=20).fit(corpus).coefficients_
    assert not found["estimate"][found["term"] == "rate"].any()


def test_rows_of_indicators_are_not_taken_for_labels():
    with pytest.raises(ValueError, match="rows of 0 and 1"):
        tm.LabeledLDA().fit(["a b", "c d"], [[1, 0, 0], [0, 1, 1]])


def test_a_trend_is_drawn(model):
    early, *_, late = tm.plot.prevalence(model, "year", by="group", topics=["third"]).lines[0].get_ydata()
    assert late > early + 0.2


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), set(), ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links |= {value[:1] for name, value in attributes if name in ("href", "src")}

    def handle_data(self, data):
        self.text += data


def test_a_report_keeps_text_as_text_and_fetches_nothing(tmp_path):
    texts, dates = [f"{HOSTILE} {text}" for text in TABLE["text"]], TABLE["year"].astype(str).astype("M8[D]")
    columns = {"t": texts, HOSTILE: [HOSTILE, "b"] * 200, '"day"': dates}
    corpus = tm.Corpus(columns, field="t", keep=[HOSTILE, '"day"'], tokenizer="whitespace")
    fitted = tm.LDA(3, epochs=5).fit(corpus)
    fitted.topic_names_ = [HOSTILE, "b", "c"]
    for documents in corpus, texts:
        fitted.report(tmp_path / "report.html", documents, over='"day"', by=HOSTILE)
        page = Page(tmp_path / "report.html")
        assert "script" not in page.tags and {"svg", "blockquote"} <= page.tags and page.links == {"#"}
        assert all(
            part in page.text
            for part in [f"1. {HOSTILE}", f"Share by {HOSTILE}", texts[fitted.top_documents()[0][0][0]]]
        )
    for others, message in (texts[1:], "400 documents, and corpus has 399"), (["a1"] * 400, "Document 0"):
        with pytest.raises(ValueError, match=message):
            fitted.report(tmp_path / "report.html", others)


def test_the_command_goes_from_a_table_to_a_report(run):
    pd.DataFrame(TABLE).to_csv("posts.csv")
    Path("seeds.txt").write_text("# ours\nfirst: a0 a1\n\nthe second: b0, b1\n")
    command = (
        "topics posts.csv --field text --num-topics 3 --epochs 30 --seed-words seeds.txt --phrases --json"
    )
    status, out, _ = run(f"{command} --keep speech --report report.html --over year --by group")
    assert status == 0
    assert [(topic["name"], topic["words"][0][0][0]) for topic in json.loads(out)[:2]] == [
        ("first", "a"),
        ("the second", "b"),
    ]
    assert all(part in Page("report.html").text for part in ["2. the second", "Share over year", "speech: "])
    assert "--by needs --report" in run(f"{command} --by group")[2]


def test_an_absent_seed_word_names_its_stem():
    with pytest.raises(ValueError, match="'insurance'. The vocabulary has 'insuran'"):
        tm.LDA(2, seed_words={"health": ["insurance"]}).fit(["insuran cost", "war cost"])
