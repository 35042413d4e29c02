import gzip
import pickle
from collections import Counter

import networkx
import numpy as np
import pandas as pd
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array, csr_matrix

import textmodels as tm
from textmodels.graphs import edge_layout

PAIRS = [("GO:1", "HLA-A"), ("HLA-A", "é"), ("é", "GO:1"), ("é", "007")]
TRIPLES = [(*pair, weight) for pair, weight in zip(PAIRS, [1, 2.5, 3, 4], strict=True)]


def chances(graph):
    """Of each first step."""
    offsets, neighbours, totals, _ = graph._adjacency
    found = {}
    for node, first, stop in zip(graph.nodes, offsets, offsets[1:], strict=False):
        own = np.ones(stop - first) if totals is None else np.diff(totals[first:stop], prepend=0)
        found |= {
            (node, graph.nodes[at]): w / own.sum() for at, w in zip(neighbours[first:stop], own, strict=True)
        }
    return pytest.approx(found)


def expected(edges, directed=False):
    weights, totals = Counter(), Counter()
    for source, target, *weight in edges:
        for pair in {(source, target), (source, target) if directed else (target, source)}:
            weights[pair] = weights[pair] + weight[0] if weight else 1
    for (source, _), weight in weights.items():
        totals[source] += weight
    return {pair: weight / totals[pair[0]] for pair, weight in weights.items() if weight}


def lines(edges, delimiter):
    return "".join(delimiter.join(map(str, edge)) + "\n" for edge in edges)


def written(folder, text, name="edges.txt", encoding="utf-8"):
    (path := folder / name).write_bytes(text.encode(encoding))
    return path


STYLES = {
    "tabs": lambda edges: lines(edges, "\t"),
    "spaces": lambda edges: lines(edges, "  ").replace("\n", " \n  "),
    "commas": lambda edges: lines(edges, ", ").rstrip(),
    "semicolons and CRLF": lambda edges: lines(edges, ";").replace("\n", "\r\n"),
    "SNAP": lambda edges: (
        "# Directed graph: x.txt\n# FromNodeId\tToNodeId\n" + lines(edges, "\t") + "# end\n"
    ),
    "KONECT": lambda edges: "% sym\n%\n\n" + lines(edges, " ").replace("\n", "\n\n"),
    "header": lambda edges: "\ufeff" + lines([["Source", "Target", "Weight"][: len(edges[0])], *edges], ","),
    "pandas": lambda edges: pd.DataFrame(edges, columns=["from", "to", "weight"][: len(edges[0])]).to_csv(),
    "R": lambda edges: pd.DataFrame(edges, columns=["from", "to", "w"][: len(edges[0])]).to_csv(quoting=2),
    "quotes later": lambda edges: lines(edges, ",").replace("007", '"007"'),
    "quotes and spaces": lambda edges: lines(edges, " ").replace("GO:1", '"GO:1"'),
    "trailing commas": lambda edges: lines(edges, ",").replace("\n", ",\n"),
    "Excel": lambda edges: "sep=;\n" + lines(edges, ";"),
    "decomposed": lambda edges: lines(edges, "\t").replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("edges", [PAIRS, TRIPLES], ids=["pairs", "triples"])
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("small_blocks", [False, True])
def test_a_file_as_people_have_it_gives_the_same_graph(style, edges, small_blocks, tmp_path, monkeypatch):
    if small_blocks:
        monkeypatch.setattr(edge_layout, "_BYTES_AT_ONCE", 1)
    graph = tm.Graph(written(tmp_path, STYLES[style](edges)))
    assert graph.nodes == ["GO:1", "HLA-A", "é", "007"]
    assert (graph.n_edges, chances(graph)) == (4, expected(edges))


def test_other_files_and_containers(tmp_path):
    frame = pd.DataFrame(TRIPLES, columns=["a", "b", "weight"])
    frame.to_parquet(tmp_path / "edges.parquet")
    frame.to_excel(tmp_path / "edges.xlsx", index=False)
    frame.to_json(tmp_path / "edges.jsonl", orient="records", lines=True)
    (tmp_path / "edges.gz").write_bytes(gzip.compress(lines(TRIPLES, " ").encode("utf-16")))
    from_networkx = networkx.Graph()
    from_networkx.add_weighted_edges_from(TRIPLES)
    in_memory = [
        frame,
        polars.from_pandas(frame),
        frame.to_dict("list"),
        frame.to_dict("records"),
        frame.to_numpy(),
    ]
    for source in [
        *tmp_path.iterdir(),
        *in_memory,
        iter(TRIPLES),
        from_networkx,
        from_networkx.edges(data=True),
    ]:
        assert chances(pickle.loads(pickle.dumps(tm.Graph(source)))) == expected(TRIPLES), source


@given(
    st.lists(st.tuples(st.integers(-2, 4), st.integers(-2, 4), st.integers(0, 3)), min_size=1), st.booleans()
)
def test_repeats_add_up_loops_stay_and_zeros_go(tmp_path_factory, edges, directed):
    edges = [*edges, (0, 1, 1)]
    for some in edges, [edge[:2] for edge in edges]:
        truth, frame = expected(some, directed), pd.DataFrame(some)
        for source in some, np.array(some), frame, frame.astype(float):
            assert chances(graph := tm.Graph(source, directed=directed)) == truth
        assert graph.n_edges == len({pair if directed else frozenset(pair) for pair in truth})
        assert set(map(type, graph.nodes)) == {int}
        graph = tm.Graph(written(tmp_path_factory.getbasetemp(), lines(some, " ")), directed=directed)
        assert chances(graph) == {tuple(map(str, pair)): chance for pair, chance in truth.items()}


def test_matrices_and_networkx_keep_isolated_nodes_and_directions():
    matrix = csr_matrix([[0, 2, 1, 0], [2, 3, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]])
    edges = [(0, 1, 2), (0, 2, 1), (1, 1, 3)]
    for source in matrix, coo_array(np.triu(matrix.toarray())), networkx.Graph(matrix):
        assert (chances(graph := tm.Graph(source)), graph.nodes, graph.n_edges) == (
            expected(edges),
            [0, 1, 2, 3],
            3,
        )
    assert chances(tm.Graph(networkx.Graph(matrix), directed=True)) == expected(edges)
    assert chances(tm.Graph(networkx.DiGraph(PAIRS))) == expected(PAIRS, directed=True)


def test_an_asymmetric_matrix_needs_directed():
    matrix, edges = csr_matrix([[0, 1, 4], [2, 0, 0], [0, 0, 0]]), [(0, 1, 1), (0, 2, 4), (1, 0, 2)]
    with pytest.raises(ValueError, match="not symmetric.*directed=True"):
        tm.Graph(matrix)
    for directed in False, True:
        assert chances(tm.Graph(matrix, directed=directed)) == expected(edges, directed)


@pytest.mark.parametrize("rows", [[[0, 1, 1], [1, 0, 2], [1, 2, 3]], [[0, 1, 1], [2, 0, 1], [1, 2, 0]]])
def test_a_square_array_that_may_be_a_matrix_needs_columns(rows):
    with pytest.raises(ValueError, match="adjacency matrix or three weighted edges"):
        tm.Graph(np.array(rows))
    assert tm.Graph(np.array(rows), columns=(0, 1, 2)).n_edges == tm.Graph(rows).n_edges


def test_columns_are_chosen_by_name_or_position(tmp_path):
    text = lines(
        [("kind", "b", "a", "when", "Strength"), *(("x", b, a, 2020, w) for a, b, w in TRIPLES)], ","
    )
    path = written(tmp_path, text, "edges.csv")
    for columns in ("a", "b", "strength"), (2, 1, 4):
        assert chances(tm.Graph(path, columns=columns, directed=True)) == expected(TRIPLES, directed=True)
    with pytest.raises(ValueError, match=r"has the columns \['kind'.* columns=\(source, target\)"):
        tm.Graph(path)
    with pytest.raises(ValueError, match="no column 'c'"):
        tm.Graph(path, columns=("a", "c"))
    gephi = lines([("Id", "Target", "Source", "Weight"), *((0, b, a, w) for a, b, w in TRIPLES)], ",")
    assert chances(tm.Graph(written(tmp_path, gephi), directed=True)) == expected(TRIPLES, directed=True)


def test_a_comment_may_name_the_columns(tmp_path):
    assert tm.Graph(written(tmp_path, "# FromNodeId\tToNodeId\n1\t2\n2\t3\n"), header=True).n_edges == 2
    path = written(
        tmp_path, lines([("#node1", "node2", "x", "combined"), *((a, b, 0, w) for a, b, w in TRIPLES)], "\t")
    )
    assert chances(tm.Graph(path, columns=("node1", "node2", "combined"))) == expected(TRIPLES)


def test_a_known_name_gives_its_column_that_role(tmp_path):
    path = written(
        tmp_path, lines([("weight", "target", "regulator"), *(edge[::-1] for edge in TRIPLES)], ",")
    )
    assert chances(tm.Graph(path, directed=True)) == expected(TRIPLES, directed=True)
    assert tm.Graph(written(tmp_path, '"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n')).nodes == ["a", "b", "c"]


def test_nodes_may_have_spaces_or_be_hashtags(tmp_path):
    assert tm.Graph(written(tmp_path, "New York\tSan José\nSan José\tOslo\n")).nodes == [
        "New York",
        "San José",
        "Oslo",
    ]
    assert tm.Graph(written(tmp_path, "# tags\n#a #b\n#b c\nc #a\n")).nodes == ["#a", "#b", "c"]
    assert tm.Graph(written(tmp_path, "#FromNodeId ToNodeId\n1 2\n")).nodes == ["1", "2"]
    assert tm.Graph(written(tmp_path, "user,friend\n1,2\n")).nodes == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene1 gene2\na b\nb c\n", "'gene1' and 'gene2' are in no other. Pass header=True"),
        ("user,item,rating\n1,2,5\n", "'rating' is read as the weight"),
        ("1 2 1700000000\n2 3 1700000001\n", "looks like times"),
        ("1 2 0,5\n2 3 1,5\n3 1 0,5\n", "would fit too|in no other"),
        ("1 2\n#2 3\n3 4\n", "'#2' is read as a node"),
        ("1,2\n2,NA\n", "'NA' is read as a node"),
        ("source,target\n1,2\nsource,target\n2,3\n", "are read as nodes|in no other"),
        ("1.0,2\n2.0,1\n", "'1' and '1.0' are taken as two"),
        ("#tag ann\nbob ann\n", "is read as a comment"),
    ],
)
def test_a_doubtful_guess_is_warned_about(text, message, tmp_path):
    with pytest.warns(tm.DataWarning, match=message):
        tm.Graph(written(tmp_path, text))


@pytest.mark.parametrize("n_before", [3, 300_000])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,2,-1", "a weight must be .* not '-1'"),
        ("1,2,nan", "a weight must be"),
        ("1,2,", "a weight must be"),
        (",2,1", "an edge needs two nodes"),
        ("1,2", "2 cells, where the first row has 3"),
        ("1,2,3,4", "4 cells"),
    ],
)
def test_a_bad_row_is_named(line, message, n_before, tmp_path):
    path = written(tmp_path, "# note\nfrom,to,weight\n" + "10,20,0.5\n" * n_before + line + "\n1,2,3\n")
    with pytest.raises(tm.FormatError, match=f"line {n_before + 3}: {message}"):
        tm.Graph(path)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([("a", "b", 1), ("b", "c", float("nan"))], "item 1: a weight must be"),
        (np.array([[0, 1, 1], [1, 2, -1]]), "row 1: a weight must be"),
        (pd.DataFrame({"a": [0, 1], "b": [1, 2], "w": [1, np.nan]}), "row 1: a weight must be"),
        (pd.DataFrame({"a": [0, 1], "b": [1, None]}), "row 1: an edge needs two nodes"),
        (csr_matrix([[0, -1], [-1, 0]]), "row 0, column 1"),
        (csr_matrix([[0, 1]]), "is square"),
        (networkx.Graph([(1, 2, {"weight": -1})]), "from 1 to 2"),
        (networkx.grid_2d_graph(2, 2), "convert_node_labels_to_integers"),
        (np.eye(5), "scipy.sparse.csr_matrix"),
        ([("a", "b"), "bc"], "item 1: an edge is a tuple of 2"),
        ([(0.5, 1)], "an id must be a str or an int"),
        ({0: [1, 2], 1: [0, 2], 2: [0, 1]}, "each node's neighbours"),
        ([], "no edges"),
        (7, "Cannot read a graph"),
    ],
)
def test_what_is_no_graph_is_refused(source, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tm.Graph(source)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no edges"),
        ("# only a note\n", "no edges"),
        ("a\nb\n", "delimiter"),
        ("0 1 {'weight': 4, 'kind': 'a'}\n", "read_edgelist"),
        ("%%MatrixMarket matrix\n2 2 1\n", "mmread"),
    ],
)
def test_a_file_that_is_no_edge_list_is_refused(text, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        tm.Graph(written(tmp_path, text))


def test_real_files_have_their_known_sizes(data):
    for name, sizes in {"ppi": (3890, 38_739), "wikipedia-pos": (4777, 92_517), "cora": (2708, 5278)}.items():
        graph = tm.Graph(data(f"graphs/{name}.edges.tsv.xz"))
        assert (len(graph.nodes), graph.n_edges) == sizes
    assert tm.Graph(data("graphs/cora.edges.tsv.xz"), directed=True).n_edges == 5429


def test_a_cell_of_a_no_break_space_is_no_node(tmp_path):
    (path := tmp_path / "edges.tsv").write_text("1\t2\n" * 200 + "2\t\xa0\n", "utf-8")
    with pytest.raises(tm.FormatError, match="an edge needs two nodes"):
        tm.Graph(path)
