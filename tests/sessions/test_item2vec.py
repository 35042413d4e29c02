import lzma
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from scipy.stats import binomtest
from sklearn.model_selection import GridSearchCV

import textmodels as tm
from textmodels.sessions.recommender import best_rows


def clicks(n_sessions=600, seed=0, first=0):
    """Round a ring of 30 pages, mostly one or two forward."""
    rng = np.random.default_rng(seed)
    steps = rng.choice([1, 2, 7, 19], (n_sessions, 8), p=[0.6, 0.3, 0.05, 0.05])
    pages = (rng.integers(30, size=(n_sessions, 1)) + steps.cumsum(axis=1)) % 30
    return [[f"Page-{first + page}" for page in session] for session in pages]


def items_of(found):
    return [item for item, _ in found]


@pytest.fixture(scope="module")
def model():
    return tm.Item2Vec(workers=1).fit(clicks())


def test_it_ranks_by_what_comes_next_and_not_by_what_came_before(model):
    found = model.recommend(["Page-3", "Page-4"], topn=30)
    assert items_of(found)[:2] == ["Page-5", "Page-6"]
    assert sum(chance for _, chance in found) == pytest.approx(1, abs=1e-4)
    assert max(model.blend_, key=model.blend_.get) == "follows"
    assert model.blend_["follows"] > 0.6


def test_the_blend_follows_the_data():
    baskets = [list(np.random.default_rng(at).permutation(session)) for at, session in enumerate(clicks())]
    assert tm.Item2Vec().fit(baskets).blend_["follows"] < 0.4


def test_exclude_and_among(model):
    everything = items_of(model.recommend("Page-4", topn=99))
    assert set(everything) == set(model.wv) - {"Page-4"}
    assert items_of(model.recommend("Page-4", topn=99, exclude=[])) == everything
    assert items_of(model.recommend("Page-4", 3, exclude={"Page-5", "sold out"})) == everything[1:4]
    assert items_of(model.recommend("Page-4", among=["Page-20", "Page-6", "new", "Page-4"])) == [
        "Page-6",
        "Page-20",
    ]
    assert model.recommend("Page-4", among=[]) == model.recommend("Page-4", topn=0) == []


def test_unknown_items_are_skipped_and_with_none_known_it_says_so(model):
    assert model.recommend(["new", "Page-3", "newer", "Page-4"]) == model.recommend(["Page-3", "Page-4"])
    for history, message in (["new"], "'new' was in no session"), ([], "empty"):
        with pytest.warns(tm.DataWarning, match=f"{message}.* the popular ones"):
            assert items_of(model.recommend(history)) == list(model.wv)[:10]


@pytest.mark.parametrize(("fitted_type", "query_type"), [(str, int), (int, str), (str, np.int32)])
def test_an_id_matches_in_either_type(fitted_type, query_type):
    model = tm.Item2Vec().fit([list(map(fitted_type, (7, 8, 9, 10)))] * 20)
    seven, eight, ten = map(query_type, (7, 8, 10))
    assert model.recommend([seven]) == model.recommend([fitted_type(7)])
    assert set(items_of(model.recommend([seven], exclude=[eight]))) == {fitted_type(9), fitted_type(10)}
    assert items_of(model.recommend([seven], among=[ten])) == [fitted_type(10)]
    assert model.evaluate([[seven, eight]], topn=1)["hit_rate"][0] == 1


def test_evaluate_equals_recommend_and_plain_counts(model):
    tested = [
        *clicks(200, seed=1),
        ["Page-1", "new"],
        ["Page-1", "new", "Page-2"],
        ["Page-2"] * 2,
        ["Page-1"],
        [],
    ]
    pairs = Counter(pair for session in clicks() for pair in pairwise(session))
    rankings = {
        "model": lambda history: items_of(model.recommend(history, topn=30)),
        "popular": lambda history: list(model.wv),
        "follows": lambda history: sorted(model.wv, key=lambda item: -pairs[history[-1], item]),
    }
    table = model.evaluate(tested, topn=3)
    assert table["method"].tolist() == list(rankings)
    for ranking, _, rate, *interval, mrr in zip(rankings.values(), *table.values(), strict=True):
        tops = [([item for item in ranking(s[:-1]) if item != s[-2]][:3], s[-1]) for s in tested[:-2]]
        ranks = [top.index(last) + 1 for top, last in tops if last in top]
        assert (rate, mrr) == pytest.approx((len(ranks) / 203, sum(1 / rank for rank in ranks) / 203))
        assert interval == pytest.approx(binomtest(len(ranks), 203).proportion_ci(method="wilson"))


def test_evaluate_rejects_sessions_with_nothing_to_predict(model):
    for sessions, message in ([["Page-1"]], "No session has two"), ([[1, 2]], "knows no item"):
        with pytest.raises(ValueError, match=message):
            model.evaluate(sessions)


@given(st.lists(st.integers(-1, 20), max_size=2000), st.integers(0, 12), st.integers(1, 400))
def test_the_best_rows_are_those_of_a_full_sort(scores, topn, times):
    scores = np.tile(np.array(scores, np.float32), times)
    expected = [row for row in np.argsort(-scores, kind="stable")[:topn] if scores[row] >= 0]
    assert best_rows(scores, topn).tolist() == expected


def test_further_sessions_add_their_counts_and_items(tmp_path):
    tm.Item2Vec().fit(clicks()).save(tmp_path / "model")
    model = tm.load(tmp_path / "model", mmap=True).partial_fit(clicks(seed=1, first=20))
    assert len(model.wv) == 50
    pairs = Counter(pair for session in clicks() + clicks(seed=1, first=20) for pair in pairwise(session))
    assert {tuple(np.take(list(model.wv), pair)): n for pair, n in model._follows.todok().items()} == pairs
    assert [model.recommend(item, 1)[0][0] for item in ("Page-4", "Page-44")] == ["Page-5", "Page-45"]


def test_sessions_of_one_click_are_counted(tmp_path):
    model = tm.Item2Vec(workers=1).fit([*clicks(50), *[["Page-0"]] * 3000])
    count, blend = model.wv.counts[0], model.blend_
    model.partial_fit([["Page-0"]] * 7 + [["launch"]] * 5000).save(tmp_path / "model")
    for each in model, tm.load(tmp_path / "model"):
        assert (each.wv.counts[0], each.wv.counts[-1], each.blend_) == (count + 7, 5000, blend)
        assert "launch" in items_of(each.recommend("Page-4"))
    assert model.partial_fit([["launch", "Page-9"]] * 20).recommend("launch", 1)[0][0] == "Page-9"


def test_a_user_by_item_matrix_is_rejected():
    purchases = np.random.default_rng(0).poisson(0.3, (40, 15))
    for matrix in (
        purchases,
        purchases > 0,
        purchases.tolist(),
        purchases.astype(float),
        csr_matrix(purchases),
    ):
        with pytest.raises((ValueError, TypeError)):
            tm.Item2Vec().fit(matrix)


def test_a_file_is_split_at_blanks_only_and_a_table_is_pointed_to_from_events(tmp_path):
    (tmp_path / "sessions").write_text("GO:0008150 HLA-A hla-a\n" * 9)
    assert list(tm.Item2Vec().fit(tmp_path / "sessions").wv) == ["GO:0008150", "HLA-A", "hla-a"]
    with pytest.raises(TypeError, match="Corpus.from_events"):
        tm.Item2Vec().fit(tmp_path / "events.csv")


def test_edited_keys_are_refused(tmp_path):
    model = tm.Item2Vec().fit(clicks())
    model.wv = model.wv.select_keys(list(model.wv)[::-1])
    for use in lambda: model.recommend("Page-1"), lambda: model.save(tmp_path / "model"):
        with pytest.raises(ValueError, match="no longer whole"):
            use()


def test_scikit_learn_tunes_it_by_its_score():
    assert (
        GridSearchCV(tm.Item2Vec(), {"min_count": [1, 100]}, cv=2).fit(clicks(800)).best_params_["min_count"]
        == 1
    )


def test_it_beats_both_baselines_on_the_retail_sessions(data):
    with lzma.open(data("sessions/online-retail-sessions.txt.xz"), "rt") as file:
        sessions = [line.split() for line in file]
    table = tm.Item2Vec().fit([items[:-1] for items in sessions]).evaluate(sessions)
    assert table["low"][0] > table["high"][2] > table["high"][1]


def test_the_commands_go_from_events_to_recommendations(run, tmp_path):
    rows = [f"{item},{user},{at}\n" for user, items in enumerate(clicks()) for at, item in enumerate(items)]
    (tmp_path / "events.csv").write_text("page,user,at\n" + "".join(rows[::-1]))
    assert "--session, --item" in run("train events.csv -o shop --model item2vec")[2]
    assert (
        run("train events.csv -o shop --model item2vec --session user --item page --time at --gap 5")[0] == 0
    )
    assert run("recommend shop Page-5 Page-4 -n 1")[1].split()[0] == "Page-5"
    assert run("recommend shop Page-5 Page-4 -n 1 --new")[1].split()[0] == "Page-6"
    assert "holds a Word2Vec" in run("recommend model w1")[2]
    assert run("train text.txt -o shop --model item2vec")[0] == 0


def test_partial_fit_rejects_ids_in_another_type():
    model = tm.Item2Vec(epochs=1).fit([[1, 2, 3]] * 20)
    with pytest.raises(ValueError, match="Convert the text's keys to int"):
        model.partial_fit([["1", "2", "new"]] * 20)
