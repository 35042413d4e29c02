import math

import gensim
import pytest

import textmodels as tm
from textmodels.vectors.evaluation_files import holds_questions, read_questions, read_ratings


@pytest.fixture(scope="module")
def pair(articles):
    """The same vectors in both libraries, with some keys in two cases."""
    trained = tm.Word2Vec(32, epochs=3).fit(articles).wv
    keys = [
        *trained.index_to_key[:6000],
        *(word.upper() for word in trained.index_to_key[300:900] if word.islower()),
    ]
    peer = gensim.models.KeyedVectors(32)
    peer.add_vectors(keys, trained.vectors[: len(keys)])
    return tm.KeyedVectors(keys, peer.vectors), peer


def test_analogies_equal_gensim(pair, data):
    path = data("eval/questions-words.txt")
    score, (accuracy, sections) = (
        pair[0].evaluate_analogies(path),
        pair[1].evaluate_word_analogies(path, 30_000),
    )
    assert score.accuracy == pytest.approx(accuracy, abs=1e-3)
    assert accuracy > 0.02
    answered = {
        section["section"]: len(section["correct"]) + len(section["incorrect"]) for section in sections
    }
    assert score.coverage == answered.pop("Total accuracy") / 19_544
    assert {name: section.answered for name, section in score.sections.items()} == answered


def test_similarity_equals_gensim(pair, data):
    path = data("eval/gensim-wordsim353.tsv")
    score, (pearson, spearman, unknown) = pair[0].evaluate_similarity(path), pair[1].evaluate_word_pairs(path)
    expected = spearman.statistic, pearson.statistic, 1 - unknown / 100
    assert (score.spearman, score.pearson, score.coverage) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("questions-words.txt", 19_544, "Athens Greece Baghdad Iraq"),
        ("questions-phrases.txt", 3218, "Albuquerque Albuquerque_Journal Baltimore Baltimore_Sun"),
        ("msr.txt", 8000, "good better rough rougher"),
        ("msr.csv", 8000, "good better rough rougher"),
    ],
)
def test_published_questions_are_read(data, name, count, first):
    _, questions = read_questions(data(f"eval/{name}"))
    assert (len(questions), questions[0], holds_questions(data(f"eval/{name}"))) == (
        count,
        first.split(),
        True,
    )


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("wordsim353/combined.csv", 353, ["love", "sex", 6.77]),
        ("wordsim353/combined.tab", 353, ["love", "sex", 6.77]),
        ("wordsim353/similarity.tab", 203, ["tiger", "cat", 7.35]),
        ("SimLex-999/SimLex-999.txt", 999, ["old", "new", 1.58]),
        ("gensim-simlex999.txt", 999, ["old", "new", 1.58]),
        ("MEN/MEN_dataset_lemma_form_full", 3000, ["sun", "sunlight", 50]),
        ("EN-RW-STANFORD.txt", 2034, ["squishing", "squirt", 5.88]),
    ],
)
def test_published_ratings_are_read(data, name, count, first):
    pairs, ratings = read_ratings(data(f"eval/{name}"))
    assert (len(pairs), [*pairs[0], ratings[0]], holds_questions(data(f"eval/{name}"))) == (
        count,
        first,
        False,
    )


@pytest.mark.parametrize(
    ("method", "text", "cause"),
    [
        ("evaluate_analogies", ": s\na b c d\na b c\n", "line 3"),
        ("evaluate_analogies", "", "no questions"),
        ("evaluate_similarity", "a b 1\na b high\n", "line 2"),
        ("evaluate_similarity", "a,b,NA\na,b,1\n", "line 1"),
        ("evaluate_similarity", "w1,w2,sd,avg\na,b,1,2\n", "which of"),
        ("evaluate_similarity", "# only this\n", "no rated pairs"),
    ],
)
def test_a_bad_file_is_named(tmp_path, method, text, cause):
    (tmp_path / "set").write_text(text)
    with pytest.raises(tm.FormatError, match=cause):
        getattr(tm.KeyedVectors(["a"], [[1]]), method)(tmp_path / "set")


def test_no_known_word_gives_nan_and_a_warning(data):
    kv = tm.KeyedVectors(["a"], [[1]])
    with pytest.warns(tm.DataWarning):
        assert math.isnan(kv.evaluate_analogies(data("eval/msr.txt")).accuracy)
    with pytest.warns(tm.DataWarning):
        assert math.isnan(kv.evaluate_similarity(data("eval/gensim-wordsim353.tsv")).spearman)


@pytest.mark.parametrize(
    "text",
    [
        "Ratings of May 2024;;\n\nWord 1;Word 2;Score\na;b;1,5\nc;d;2",
        "Human (mean),Word 2,Word 1\n1.5,b,a\n2,d,c",
        "score\tleft\tright\n1.5\ta\tb\n2\tc\td",
    ],
)
def test_titles_and_other_orders_of_columns(tmp_path, text):
    (tmp_path / "set").write_text(text)
    assert read_ratings(tmp_path / "set") == ([["a", "b"], ["c", "d"]], [1.5, 2])


def test_ratings_with_a_delimiter_and_an_encoding(tmp_path):
    (tmp_path / "set").write_text("# comment\nnew york::café::1.5\nc,d::e::2\n", "latin-1")
    assert read_ratings(tmp_path / "set", "::", "latin-1") == ([["new york", "café"], ["c,d", "e"]], [1.5, 2])


@pytest.mark.parametrize(
    "text",
    [
        "session_id,item_id,position\n1,2,1\n",
        "a,b,Time\n1,2,30\n",
        "1\t2\t1396437466\n",
        "userId,movieId,rating\n1,2,4\n",
    ],
)
def test_events_are_not_read_as_rated_pairs(tmp_path, text):
    (tmp_path / "set").write_text(text)
    with pytest.raises(tm.FormatError, match="table of events"):
        read_ratings(tmp_path / "set")
