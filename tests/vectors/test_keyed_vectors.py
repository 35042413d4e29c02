import pickle

import gensim
import numpy as np
import pytest

import textmodels as tm

KEYS = ["sweden", "norway", *(f"w{i}" for i in range(200))]
MATRIX = np.random.default_rng(0).standard_normal((len(KEYS), 20), np.float32)


@pytest.fixture
def kv():
    return tm.KeyedVectors(KEYS, MATRIX.copy())


@pytest.fixture(scope="module")
def peer():
    peer = gensim.models.KeyedVectors(20)
    peer.add_vectors(KEYS, MATRIX)
    return peer


def assert_same(ours, theirs):
    assert [key for key, _ in ours] == [key for key, _ in theirs]
    assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], abs=1e-5)


def test_look_up(kv):
    assert (len(kv), list(kv), kv.vector_size, kv.counts) == (202, KEYS, 20, None)
    assert kv.key_to_index["norway"] == 1
    assert np.array_equal(kv["norway"], MATRIX[1])
    assert np.array_equal(kv[["w0", "sweden"]], MATRIX[[2, 0]])
    assert kv[[]].shape == (0, 20)
    assert ["sweden" in kv, "x" in kv, 0 in kv, [] in kv] == [True, False, False, False]


@pytest.mark.parametrize(
    "query",
    [
        {"positive": "sweden"},
        {"positive": ["w1", "w2"], "negative": ["w3"], "topn": 50},
        {"negative": "w3"},
        {"positive": [("w1", 2.0), ("w2", -0.5)]},
        {"positive": MATRIX[5] + 1},
        {"positive": "w100", "restrict_vocab": 30},
        {"positive": "w1", "topn": 1000},
    ],
    ids=range(7),
)
def test_most_similar_equals_gensim(kv, peer, query):
    assert_same(kv.most_similar(**query), peer.most_similar(**query))


def test_other_queries_equal_gensim(kv, peer):
    assert kv.similarity("w1", "w2") == pytest.approx(peer.similarity("w1", "w2"), abs=1e-6)
    assert kv.doesnt_match(KEYS[:9]) == peer.doesnt_match(KEYS[:9])
    assert_same(kv.analogy("w1", "w2", "w3", 9), peer.most_similar(["w2", "w3"], ["w1"], 9))
    assert_same(
        kv.analogy("w1", "w2", "w3", 9, method="mul"), peer.most_similar_cosmul(["w2", "w3"], ["w1"], 9)
    )
    np.testing.assert_allclose(kv.get_normed_vectors(), peer.get_normed_vectors(), atol=1e-6)


def test_nearest_is_most_similar_for_many(kv):
    keys, cosines = kv.nearest(KEYS, 4)
    for query, row, scores in zip(KEYS, keys, cosines, strict=True):
        assert_same(list(zip(row, scores, strict=True)), kv.most_similar(query, topn=4))
    assert kv.nearest(MATRIX[:3], 1)[0].tolist() == [["sweden"], ["norway"], ["w0"]]
    assert kv.nearest([kv["w3"]], 1)[0].tolist() == [["w3"]]
    assert kv.nearest([], 3)[0].shape == (0, 3)


def test_nearest_among_some_keys(kv):
    among = ["w5", "w6", "w7", "w5"]
    assert sorted(kv.nearest(["w1"], among=among)[0][0]) == ["w5", "w6", "w7"]
    keys, cosines = kv.nearest(["w1", "w5"], among=among)
    assert keys.shape == cosines.shape == (2, 2)
    assert sorted(keys[1]) == ["w6", "w7"]
    assert kv.nearest(["w1"], among=[])[0].shape == (1, 0)


@pytest.mark.parametrize("n_excluded", [0, 3, 150])
@pytest.mark.parametrize("among", [None, [], KEYS[:5], KEYS[::-2] * 2])
@pytest.mark.parametrize("limit", [None, 4, 100])
def test_exclude_and_among_filter_the_whole_ranking(kv, n_excluded, among, limit):
    ranking = kv.most_similar("sweden", topn=len(kv))
    exclude = [key for key, _ in ranking[:n_excluded]]
    allowed = set(KEYS[:limit]).intersection(KEYS if among is None else among).difference(exclude)
    found = kv.most_similar("sweden", restrict_vocab=limit, exclude=iter(exclude), among=among)
    assert_same(found, [pair for pair in ranking if pair[0] in allowed][:10])


@pytest.mark.parametrize("argument", ["exclude", "among"])
def test_exclude_and_among_take_lists_of_known_keys(kv, argument):
    with pytest.raises(KeyError, match="Did you mean 'norway'"):
        kv.most_similar("sweden", **{argument: ["Norway"]})
    with pytest.raises(TypeError, match="A list of keys"):
        kv.most_similar("sweden", **{argument: "norway"})


def test_an_integer_is_a_key_and_never_a_position():
    kv = tm.KeyedVectors(np.array([30, 0, 10]), [[1, 0], [0, 1], [1, 1]])
    assert kv[0].tolist() == [0, 1]
    assert kv.most_similar(np.int64(0))[0][0] == kv.most_similar(np.array([0, 30]))[0][0] == 10
    assert kv.nearest(np.array([0]))[0].tolist() == [[10, 30]]
    with pytest.raises(KeyError, match="1 is not in"):
        kv[1]
    with pytest.raises(KeyError, match=r"Did you mean 30\?"):
        kv["30"]


@pytest.mark.parametrize("typed", ["Sweden", "swedn", " sweden"])
def test_an_unknown_key_suggests_a_close_one(kv, typed):
    with pytest.raises(KeyError, match=r"Did you mean 'sweden'\?") as caught:
        kv.most_similar(typed)
    assert "Did you mean" in str(pickle.loads(pickle.dumps(caught.value)))


def test_changed_vectors_leave_nothing_stale(kv):
    kv.most_similar("w1")
    kv.vectors[0] = 100 * kv["w1"]
    assert kv.most_similar("w1", topn=1) == [("sweden", pytest.approx(1))]
    kv.vectors = np.ones((202, 3))
    assert kv.most_similar("w1", topn=1) == [("sweden", pytest.approx(1))]


def test_a_zero_vector_is_like_nothing(kv):
    kv.vectors[0] = 0
    assert kv.similarity("sweden", "norway") == dict(kv.most_similar("norway", topn=999))["sweden"] == 0


@pytest.mark.parametrize("query", ["w1", "norway"])
def test_a_nan_is_named(kv, query):
    kv.vectors[1, 3] = np.nan
    with pytest.raises(ValueError, match="'norway' holds NaN"):
        kv.most_similar(query)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda kv: tm.KeyedVectors(["a", "a"], np.eye(2)), "'a' is given twice"),
        (lambda kv: tm.KeyedVectors(["a"], np.eye(2)), "shape"),
        (lambda kv: tm.KeyedVectors([1.5], [[1]]), "str or int"),
        (lambda kv: kv.most_similar(), "needs a key"),
        (lambda kv: kv.most_similar("w1", topn=-1), "topn"),
        (lambda kv: kv.most_similar(np.ones(3)), r"shape \(3,\)"),
        (lambda kv: kv.most_similar(np.full(20, np.nan)), "query holds NaN"),
        (lambda kv: kv.nearest("w1"), "list of keys"),
        (lambda kv: kv.analogy("w1", "w2", "w3", method="x"), "method"),
        (lambda kv: kv.doesnt_match(["w1"]), "two keys"),
    ],
)
def test_mistakes_are_named(kv, call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call(kv)
