import json
from pathlib import Path

import pytest

import textmodels as tm


@pytest.fixture
def infer(run):
    net = tm.BayesianNetwork().add("age", ["<65", ">=65"], table=[0.8, 0.2])
    with pytest.warns(tm.DataWarning, match="'<65'"):
        net.add("falls", [0, 1], ["age"], [[0.9, 0.1], [0.1, 0.9]]).save("net.bif")
    return lambda rest: run(f"infer net.bif {rest}")


@pytest.mark.parametrize("method", ["exact", "gibbs", "meanfield", "loopy"])
def test_each_method(infer, method):
    status, output, _ = infer(f"--evidence falls=1 --method {method} age --json")
    result = json.loads(output)
    assert (status, result["method"], result["converged"]) == (0, method, True)
    assert result["marginals"]["age"][">=65"] == pytest.approx(9 / 13, abs=0.01)


def test_a_state_may_hold_an_equals_sign(infer):
    assert infer("--evidence 'age=>=65'")[1].split() == [
        "method:",
        "exact",
        "falls",
        "0",
        "0.1000",
        "1",
        "0.9000",
    ]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("agee", "Did you mean 'age'"),
        ("--evidence falls=2", "no state"),
        ("--evidence falls", "VARIABLE=STATE"),
    ],
)
def test_a_mistake_is_one_line(infer, rest, message):
    status, output, errors = infer(rest)
    assert (status, output, errors.count("\n")) == (2, "", 1) and message in errors


def test_do_and_soft_evidence(infer):
    def old(options):
        return json.loads(infer(f"age {options} --json")[1])["marginals"]["age"][">=65"]

    assert old("--do falls=1") == pytest.approx(0.2)
    assert old("--evidence falls=1:0.6,0:0") == pytest.approx(9 / 13)
    assert "falls" not in infer("--do falls=1")[1]
    assert "either seen or set" in infer("--do falls=1 --evidence falls=1")[2]
    assert "a likelihood for each" in infer("--evidence falls=1:0.6")[2]


@pytest.fixture
def learn(run):
    lines = (f"{i % 80},{'?' if i == 7 else ['no', 'of course'][i % 80 >= 60]}" for i in range(400))
    Path("rows.csv").write_text("\n".join(["age,retired", *lines]))
    return lambda rest: run(f"learn rows.csv {rest}")


def test_learn_and_ask(learn, run):
    status, output, _ = learn(
        "-o net.bifxml --bins age=30,60 --missing ? --tiers age --tiers retired --bootstrap 3"
    )
    assert (status, output.splitlines()[0]) == (
        0,
        "age -> retired  (in 100% of the runs, 100% of those this way)",
    )
    result = json.loads(run("infer net.bifxml --evidence age=70 --json")[1])
    assert result["marginals"]["retired"]["of course"] > 0.98
    result = json.loads(learn("-o net.bifxml --bins 2 --missing ? --required retired age --json")[1])
    assert (result["arcs"], result["variables"]["age"]) == ([["retired", "age"]], ["under_40", "from_40"])


def test_a_network_that_its_format_refuses_is_kept(learn):
    status, _, errors = learn("-o net.xdsl --bins 4 --missing ?")
    assert status == 2 and "saved as net.xdsl.safetensors" in errors
    assert tm.load("net.xdsl.safetensors").arcs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o net.bifxml", "Pass --bins 4"),
        ("-o net.bifxml --bins 4", "pass --missing '?'"),
        ("-o net.bifxml --bins age=old", "--bins takes"),
        ("-o net.png", "ends in .bif"),
        ("-o missing/net.bif", "missing"),
    ],
)
def test_learn_s_messages(learn, options, message):
    assert message in learn(options)[2]
