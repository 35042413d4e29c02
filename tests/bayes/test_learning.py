import numpy as np
import pandas as pd
import pytest

import textmodels as tm
from tests.support.networks import full_joint, grid, random_network


def with_gaps(rows, share):
    rng = np.random.default_rng(0)
    return [{name: state for name, state in row.items() if rng.random() >= share} for row in rows]


def test_counts_and_the_prior(leak):
    rows = [{"leak": False, "wet": "no"}] * 3 + [{"leak": False, "wet": "yes"}]
    np.testing.assert_allclose(leak.fit(rows, prior=1).table("wet"), [[4 / 6, 2 / 6], [0.5, 0.5]])
    np.testing.assert_allclose(leak.fit(iter(rows), prior=0).table("wet"), [[0.75, 0.25], [0.5, 0.5]])
    assert leak.probability({"leak": True}) == 0


@pytest.mark.parametrize("workers", [1, 3])
def test_em_ends_at_a_fixed_point_of_enumeration(each_variant, workers):
    net = random_network(1, 5)
    rows = with_gaps(net.sample(200), 0.3)
    net.fit(rows, prior=0.5, tolerance=1e-9, workers=workers)
    expected = sum((joint := full_joint(net, row)) / joint.sum() for row in rows)
    for name in net.variables:
        counts = 0.5 + np.einsum(expected, range(5), [int(v[1]) for v in (*net.parents(name), name)])
        np.testing.assert_allclose(net.table(name), counts / counts.sum(-1, keepdims=True), atol=1e-7)


def test_em_recovers_a_real_network(real, data):
    truth, net = real("asia"), tm.load(data("bayesnets/bif/asia.bif.gz"))
    net.fit(with_gaps(truth.sample(20_000), 0.25))
    assert np.abs(full_joint(net) - full_joint(truth)).sum() < 0.04


def test_a_variable_that_is_never_seen_is_learned_with_a_warning():
    net = tm.BayesianNetwork().add("kind", [0, 1], table=[0.5, 0.5])
    for name in "abcd":
        net.add(name, [0, 1], ["kind"], [[0.9, 0.1], [0.1, 0.9]])
    with pytest.warns(tm.DataWarning, match="No row has a value for 'kind'"):
        net.fit([row | {"kind": None} for row in net.sample(3000)])
    assert sorted(net.table("a")[:, 0]) == pytest.approx([0.1, 0.9], abs=0.03)


def test_every_form_of_rows_gives_the_same_tables(tmp_path):
    net = tm.BayesianNetwork().add("sure", [False, True]).add("n", [2, 1], ["sure"])
    net.add("réponse", ["n/a", "a, b"], ["n"])
    cells = [(True, 1, "n/a"), (False, None, "a, b"), (None, 2, None), (True, 2, "n/a")]
    rows = [dict(zip(net.variables, row, strict=True)) for row in cells]
    expected = full_joint(net.fit(rows))
    pd.DataFrame(rows).to_csv(tmp_path / "pandas.csv", index=False)
    text = "Sure;N;réponse\r\nTRUE;1;n/a\r\nFALSE;;a, b\r\n ;2;\r\nTRUE; 2;n/a\r\n\r\n"
    (tmp_path / "excel.csv").write_bytes(text.encode("utf-16"))
    for form in pd.DataFrame(rows), pd.DataFrame(rows).convert_dtypes(), *tmp_path.iterdir():
        np.testing.assert_allclose(full_joint(net.fit(form)), expected, atol=1e-4)
    with pytest.warns(tm.DataWarning, match="keep_default_na"):
        net.fit(pd.read_csv(tmp_path / "pandas.csv"))


def test_bad_rows_are_named_and_change_nothing(leak, tmp_path):
    (tmp_path / "rows.csv").write_text("leak,wet\nTrue,no\nTrue,damp\n")
    (tmp_path / "short.csv").write_text("leak,wet\nTrue\n")
    for rows, message in [
        (tmp_path / "rows.csv", "rows.csv, line 3: 'wet' has no state 'damp'"),
        (tmp_path / "short.csv", "line 2: 1 cells"),
        ([{"wet": "no"}, {"wet": 1}], "Row 1: 'wet' has no state 1"),
        ([{"other": "no"}], "The rows have 'other'"),
        ([["no"]], "Row 0 must be a dict"),
        ([], "nothing to learn"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            leak.fit(rows)
    assert leak.table("leak").tolist() == [0.8, 0.2]
    with pytest.warns(tm.DataWarning, match="no variable named 'id'"):
        leak.query_batch("leak", [{"id": 7, "wet": "no"}])
    with pytest.warns(tm.ConvergenceWarning):
        leak.fit([{"wet": "no"}] * 50 + [{"leak": True, "wet": "yes"}], iterations=1)


def test_a_few_labels_of_one_class_do_not_tie_the_others():
    net = tm.BayesianNetwork().add("kind", range(3), table=[1 / 3] * 3)
    for name in "abcde":
        net.add(name, range(3), ["kind"], np.eye(3) * 0.85 + 0.05)
    rows = [
        row if i < 60 and row["kind"] == 0 else row | {"kind": None} for i, row in enumerate(net.sample(4000))
    ]
    assert net.fit(rows).table("a").max(axis=1) == pytest.approx([0.9] * 3, abs=0.04)


def test_a_tree_for_each_pattern_of_gaps_gives_the_same():
    net = grid(6)
    rows = with_gaps(net.sample(60), 0.1)
    answers = [net.query_batch("g5_5", rows, memory=memory)["g5_5"] for memory in ("2GB", 2000)]
    tables = [net.fit(rows, memory=memory).table("g3_3") for memory in ("2GB", 2000)]
    assert not net._exact.whole.fits(2000)
    np.testing.assert_allclose(*answers)
    np.testing.assert_allclose(*tables)


def test_numbers_that_a_reader_guessed(tmp_path):
    net = tm.BayesianNetwork().add("dose", ["1", "1.0", "0.5"]).add("ill", [True, False])
    (tmp_path / "rows.csv").write_text("dose,ill\n1.0,1\n0.5,1\n")
    for rows in tmp_path / "rows.csv", pd.read_csv(tmp_path / "rows.csv"):
        assert full_joint(net.fit(rows, prior=0)).tolist() == [[0, 0], [0.5, 0], [0.5, 0]]
