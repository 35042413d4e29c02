import gzip
import re

import numpy as np
import pyagrum
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textmodels as tm
from tests.support.networks import full_joint, random_network

SUFFIXES = ["bif", "xmlbif", "net", "uai", "xdsl"]
REFUSED = {
    "agrum-edex.bifxml": "line 13: malformed XML",
    "merlin-pedigree1.uai": "not a distribution",
    "amidst-huginNetworkFromAMIDST.net": "continuous nodes",
    "pgmpy-grid4x4.uai": "Markov network",
    "agrum-Pinball.xdsl": "influence diagram",
}
HEAD = """network x { }
variable a { type discrete [ 2 ] { p, q }; }
variable b { type discrete [ 3 ] { r, s, t }; }
variable c { type discrete [ 2 ] { u, v }; }
probability ( a ) { table 0.5, 0.5; }
probability ( b ) { table 0.2, 0.3, 0.5; }
"""


def content(net):
    return {v: (repr(net.states(v)), net.parents(v), net.table(v).tolist()) for v in net.variables}


def as_word(name):
    return re.sub(r"[^\w.]", lambda mark: f"_{ord(mark[0])}", name)


def assert_agrum_reads(path, net, tmp_path):
    """pyAgrum gets a copy without what it cannot parse, none of which bears on the tables."""
    suffix = path.name.removesuffix(".gz").rpartition(".")[2]
    text = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode("latin-1")
    text = re.sub(r"(?s)<!DOCTYPE.*?]>", "", text)
    text = re.sub(r"<name>(.*?)</name>", lambda name: name[0].replace(" ", "_"), text)
    odd = {s for v in net.variables for s in net.states(v) if suffix == "bif" and not str(s).isidentifier()}
    if odd:
        pattern = "|".join(map(re.escape, sorted(odd, key=len, reverse=True)))
        text = re.sub(r"(?m)^\s*(type.*?{|\()(.*?)(?=[)}])", lambda row: renamed(row, pattern), text)
    plain = tmp_path / f"agrum.{'bifxml' if 'xml' in suffix else suffix}"
    plain.write_text(text, "latin-1")
    other = pyagrum.loadBN(str(plain))
    assert other.size() == len(net.variables)
    for name in net.variables:
        axes, family = list(other.cpt(name).names)[::-1], [*net.parents(name), name]
        assert sorted(axes) == sorted(family)
        table = other.cpt(name).toarray()
        if suffix in ("uai", "xdsl"):  # It lays the file's numbers over the parents in reverse.
            table = table.reshape(net.table(name).shape)
        else:
            table = table.transpose([axes.index(variable) for variable in family])
        np.testing.assert_allclose(net.table(name), table / table.sum(-1, keepdims=True), atol=1e-6)
        states = [f"s{as_word(state)}" if state in odd else str(state) for state in net.states(name)]
        assert list(other.variable(name).labels()) == states


def renamed(row, pattern):
    return row[1] + re.sub(rf"(?<![^ ,])({pattern})(?![^ ,])", lambda state: f"s{as_word(state[0])}", row[2])


@pytest.mark.parametrize("name", ["agrum-asia", "merlin-ChestClinic"])
def test_uai_files_of_asia_are_asia(data, real, name):
    found = full_joint(tm.load(data(f"bayesnets/uai/{name}.uai")))
    np.testing.assert_allclose(np.sort(found, None), np.sort(full_joint(real("asia")), None))


@pytest.mark.filterwarnings("ignore:.*is scaled to 1")
@pytest.mark.parametrize("folder", ["bif", "xmlbif", "net", "uai", "xdsl"])
def test_real_files_read_as_in_pyagrum_or_are_refused(data, folder, tmp_path):
    paths = [path for path in sorted(data(f"bayesnets/{folder}").iterdir()) if path.suffix != ".evid"]
    assert paths
    for path in paths:
        if path.name in REFUSED:
            with pytest.raises(tm.FormatError, match=REFUSED[path.name]):
                tm.load(path)
        elif "ChestClinic" not in path.name:  # pyAgrum cannot read tables that are out of order.
            assert_agrum_reads(path, tm.load(path), tmp_path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_pyagrum_reads_what_we_write(real, suffix, tmp_path):
    net = real("alarm")
    net.save(path := tmp_path / f"alarm.{suffix}.gz")
    assert content(tm.load(path)) == content(net)
    if suffix == "uai":  # which has no names
        path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).partition(b"#")[0]))
    assert_agrum_reads(path, tm.load(path), tmp_path)


@pytest.mark.parametrize("suffix", [*SUFFIXES, "safetensors"])
@pytest.mark.parametrize(
    "name",
    [">=65", "n/a", "très haut", 'a"b', "a--b", "<&>", " x", "a\nb", "//", "%", "property", 7, -1, True],
)
@pytest.mark.filterwarnings("ignore:.* pyAgrum cannot read")
def test_a_name_survives_or_is_refused(suffix, name, tmp_path):
    for variable, state in ("v", name), (str(name), "s"):
        net = tm.BayesianNetwork().add(variable, [state, "other"], table=[0.25, 0.75])
        net.add("child", [0, 1], [variable], [[1, 0], [0.5, 0.5]])
        try:
            net.save(path := tmp_path / f"{state == 's'}.{suffix}")
        except ValueError as error:
            assert "cannot hold" in str(error) and suffix not in ("uai", "safetensors") and not path.exists()
            assert suffix == "xdsl" or state not in (">=65", "n/a", "très haut")
        else:
            assert content(tm.load(path)) == content(net)


def load_text(tmp_path, text, suffix="bif", encoding="utf-8"):
    (tmp_path / f"net.{suffix}").write_bytes(text.encode(encoding))
    return tm.BayesianNetwork.load(tmp_path / f"net.{suffix}")


@pytest.mark.parametrize(
    "table",
    [
        "( c | a, b ) { (q,t) .6,.4; (p,r) .1,.9; (q,r) .4,.6; (p,t) .3,.7; (q,s) .5,.5; (p,s) .2,.8; }",
        "( c | a, b ) { (q,t) .6,.4; default .1,.9; (q,r) .4,.6; (p,t) .3,.7; (q,s) .5 .5; (p s) .2 .8; }",
        "( c | a, b ) { table .1, .2, .3, .4, .5, .6, .9, .8, .7, .6, .5, .4; }",
        '( "c" "a" "b" ) { // so; {\n property "a; // b"; table .1 .2 .3 .4 /*}*/ .5 .6 .9 .8 .7 .6 .5 .4;}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_ways_to_write_a_bif_table(tmp_path, table, encoding):
    net = load_text(tmp_path, f"{HEAD}probability {table}".replace("\n", "\r\n"), encoding=encoding)
    assert net.table("c")[..., 0] == pytest.approx(np.array([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]]))


def test_a_flat_bif_table_reads_as_in_pyagrum(tmp_path):
    table = "probability ( c | a, b ) { table 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4; }\n"
    assert_agrum_reads(tmp_path / "net.bif", load_text(tmp_path, HEAD + table), tmp_path)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("probability ( c | a ) { (p) .5, .5; }", r"line 7: .* lacks the row \('q'\)"),
        ("probability ( c | a ) { (p) .5, .5;\n(p) .5, .5; }", "line 8: .* repeats a row"),
        ("probability ( c | a ) { (p) .5, .5; (q) .5, .4; }", "'c' for a=q is not a distribution"),
        ("probability ( c | a ) { (x) .5, .5; }", "not states of"),
        ("probability ( c | z ) { }", "'z' is not declared"),
        ("probability ( c ) { table .5, half; }", "not a number"),
        ("probability ( c ) { table .5, .5", "cut short"),
        ("probability ( a ) { table .5, .5; }", "second table"),
        ("/* probability", "never closed"),
        ("", "line 4: 'c' has no table"),
        ("variable é { type discrete [ 1 ] { x }; }", "line 7: .* encoding="),
        (
            "variable d { type discrete [ 1 ] { x }; } probability ( c | d ) { default 1, 0; }"
            "probability ( d | c ) { default 1; }",
            "cycle: c -> d -> c",
        ),
    ],
)
def test_a_bad_bif_file_names_its_fault(tmp_path, rest, message):
    with pytest.raises(tm.FormatError, match=message):
        load_text(tmp_path, HEAD + rest, encoding="cp1252")


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("xml", '<!DOCTYPE BIF [<!ENTITY a "aaaa">]><BIF>&a;</BIF>', "entity 'a' is refused"),
        ("xml", "<a>" * 1000, "nested"),
        ("xml", "<!DOCTYPE html><html>", "HTML page"),
        ("xdsl", '<smile><nodes><noisyadder id="n"/></nodes></smile>', "'n' is a <noisyadder> node"),
        ("uai", "BAYES 1 999999999", "number of states that this file can hold"),
        ("net", "", "empty"),
    ],
)
def test_other_files_that_are_refused(tmp_path, suffix, text, message):
    with pytest.raises(tm.FormatError, match=message):
        load_text(tmp_path, text, suffix)


def test_a_deterministic_genie_node(tmp_path):
    text = """<smile><nodes>
        <cpt id="a"><state id="p"/><state id="q"/><probabilities>0.2 0.8</probabilities></cpt>
        <deterministic id="b"><state id="r"/><state id="s"/><parents>a</parents>
        <resultingstates>s r</resultingstates></deterministic></nodes></smile>"""
    assert load_text(tmp_path, text, "xdsl").table("b").tolist() == [[0, 1], [1, 0]]


@pytest.mark.filterwarnings("ignore:.*is scaled to 1")
@pytest.mark.parametrize("suffix", SUFFIXES)
@given(place=st.floats(0, 1), cut=st.integers(0, 30), inserted=st.text('(){}[];,|"<>/*%# \n0a-', max_size=3))
def test_a_damaged_file_gives_a_network_or_a_format_error(tmp_path_factory, suffix, place, cut, inserted):
    folder = tmp_path_factory.getbasetemp()
    random_network(0, 3).save(folder / f"intact.{suffix}")
    text = (folder / f"intact.{suffix}").read_text()
    at = int(place * len(text))
    try:
        net = load_text(folder, text[:at] + inserted + text[at + cut :], suffix)
    except tm.FormatError as error:
        assert f"net.{suffix}, line " in str(error)
    else:
        assert net.probability({}) == pytest.approx(1)
