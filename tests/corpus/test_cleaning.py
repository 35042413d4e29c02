"""Numbers, markup, filters and connectors: on the training text, and again on later text."""

import pickle
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm


@pytest.mark.parametrize(
    ("options", "text", "tokens"),
    [
        ({"numbers": False}, "In 2020, 3 covid19 ½ 1st ٣ 1_000 三", "in covid19 1st 三"),
        ({"numbers": False, "pattern": r"\S+"}, "3.14 $5 a-1 --", "a-1 --"),
        ({"strip": "urls"}, "Www.example.org is down", "is down"),
        ({"strip": "html"}, 'a<br/>b <P title="x>y">caf&eacute;</p> R&D &lt;i&gt;', "a b café r d i"),
        ({"strip": "html"}, "a<!-- no <b> -->b<script>if (x<y) z</script><style>p{}</style>c", "a b c"),
        ({"strip": "html"}, "1 < 2 > 0, <jo@example.org>, a <script> tag", "1 2 0 jo example org a tag"),
        ({"strip": "urls"}, "see HTTPS://a.org/b?c=1, www.d.com and awww.cute", "see and awww cute"),
        ({"strip": "urls"}, "见http://a.cn/1。谢谢 ok", "见 谢谢 ok"),
        ({"strip": ["urls", "html"]}, '<a href="http://a.org">link</a>http://b.org<i>c</i>', "link c"),
        ({"stop_words": "english-short"}, "It isn’t the new world of ours", "new world"),
        ({}, "İzmir izmir I\u0307ZMİR", "izmir izmir izmir"),
    ],
)
def test_a_tokenizer_cleans_alike_wherever_it_is_used(options, text, tokens, tmp_path):
    tokenizer = tm.Tokenizer(**options)
    (tmp_path / "text").write_text(text, "utf-8")
    assert tokenizer(text) == tokens.split()
    for source in [text], tmp_path / "text":
        corpus = tm.Corpus(source, tokenizer=tokenizer)
        assert list(corpus) == [tokens.split()]
    corpus.save(tmp_path / "saved")
    assert tm.load(tmp_path / "saved").tokenizer(text) == tokens.split()


@pytest.mark.parametrize("unit", ["<!--", "<script>", "<a ", '<a "', "<a", "&a", "www.", '<a "x" '])
def test_unclosed_markup_does_not_hang(unit):
    assert (
        tm.Corpus([unit * 200_000 + " end"], tokenizer=tm.Tokenizer(strip=["html", "urls"]))[0][-1] == "end"
    )


@pytest.mark.parametrize("options", [{"strip": "xml"}, {"strip": True}, {"numbers": "no"}])
def test_a_wrong_option_is_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        tm.Tokenizer(**options)


def test_an_older_tokenizer_keeps_its_rule(tmp_path):
    older = tm.Tokenizer()
    older.version = 1
    tm.TfIdf().fit(tm.Corpus(["İzmir port", "port"], tokenizer=older)).save(tmp_path / "model")
    model = tm.load(tmp_path / "model")
    assert model.words_ == ["port", "i\u0307zmir"]
    assert model.transform(["İzmir"]).toarray().tolist() == [[0, 1]]
    with pytest.raises(ValueError, match="version 3.*version 1"):
        model.transform(tm.Corpus(["İzmir port"]))


DOCUMENTS = st.lists(st.lists(st.sampled_from("abcdxy"), max_size=14).map(" ".join), min_size=1, max_size=8)


@pytest.mark.filterwarnings("ignore:.*one (token|word)")
@given(DOCUMENTS, DOCUMENTS, st.integers(1, 3), st.sampled_from([1.0, 0.6, 3]))
def test_a_filter_drops_what_counting_by_hand_drops(texts, later, min_df, max_df):
    frequency = Counter(word for text in texts for word in set(text.split()))
    most = max_df if isinstance(max_df, int) else max_df * len(texts)

    def kept(text):
        return [
            w for w in text.split() if w != "x" and max(frequency[w], 1) >= min_df and frequency[w] <= most
        ]

    options = {"stop_words": ["X"], "min_df": min_df, "max_df": max_df}
    if frequency and not any(map(kept, texts)):
        with pytest.raises(ValueError, match="No word is left"):
            tm.Corpus(texts).filter(**options)
        return
    corpus = tm.Corpus(texts).filter(**options)
    assert list(corpus) == list(map(kept, texts))
    assert list(map(corpus.tokenizer, later)) == list(map(kept, later))
    assert list(tm.Corpus(later, tokenizer=corpus.tokenizer)) == list(map(kept, later))


@pytest.mark.filterwarnings("ignore:.*one (token|word)")
@given(DOCUMENTS)
def test_connected_phrases_are_those_of_a_regular_expression(texts):
    texts = [*texts, "a b c d x y"]
    words = Counter(" ".join(texts).split())
    runs = Counter(run for text in texts for run in re.findall("(?=([a-d](?: [xy]){0,3} [a-d]))", text))
    expected = {
        tuple(run.split()): (count - 1) * len(words) / (words[run[0]] * words[run[-1]])
        for run, count in runs.items()
        if run[0] != run[-1]
    }
    model = tm.Phrases(connectors=["x", "y"], min_count=1, scoring="mikolov", threshold=-1).fit(texts)
    assert model.phrases_ == pytest.approx(expected)
    joined = [
        re.sub(r"([a-d])( [xy]){0,3} (?!\1)[a-d]", lambda run: run[0].replace(" ", "_"), text).split()
        for text in texts
    ]
    assert list(model.transform(texts)) == list(map(model.tokenizer_, texts)) == joined


def test_every_step_is_saved_and_replayed(tmp_path):
    rng = np.random.default_rng(0)
    filler = [" of the ".join(f"w{i}" for i in rng.integers(0, 500, 9)) for _ in range(60)]
    texts = [
        f"{text} of the 1999 <b>Secretary of State</b>" if i % 3 else text for i, text in enumerate(filler)
    ]
    first = tm.Corpus({"t": texts, "n": range(60)}, field="t", keep="n", tokenizer=tm.Tokenizer(strip="html"))
    phrased = tm.Phrases(connectors="english", threshold=0.999).fit_transform(
        first.filter(stop_words=["1999"])
    )
    corpus = phrased.filter(stop_words="english-short", min_df=2)
    assert corpus.metadata == first.metadata
    assert corpus.vocabulary.words[0] == "secretary_of_state"
    model = tm.TfIdf().fit(corpus)
    model.save(tmp_path / "model")
    for copy in tm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert copy.tokenizer_("The secretary <i>of</i> state, unheard") == ["secretary_of_state"]
        for later in texts, first, phrased:
            assert (copy.transform(later) != model.transform(corpus)).nnz == 0


def test_stop_words_are_found_among_stems():
    corpus = tm.Corpus(["Governments don’t govern cities"], tokenizer=tm.Tokenizer(stem="english"))
    assert list(corpus.filter(stop_words=["Government", "don't"])) == [["citi"]]
