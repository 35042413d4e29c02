import json
import subprocess
import sys
from pathlib import Path

import pytest

import textmodels as tm
from tests.support.samples import planted_rows


def test_train_passes_its_options_on(run):
    Path("stop").write_text("w1\nw2")
    status, out, _ = run(
        "train posts.csv -o new --model cbow --vector-size 6 --no-shrink-windows --seed 3 --field body "
        "--encoding cp1252 --no-lowercase --stop-words stop --json"
    )
    model = tm.load("new")
    assert (status, json.loads(out)["words"], json.loads(out)["loss"]) == (0, 39, model.loss_)
    assert model.get_params() == tm.Word2Vec(6, sg=False, shrink_windows=False, seed=3).get_params()
    assert "É" in model.wv


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("glove --x-max 50 --no-bias", tm.GloVe(x_max=50, bias=False)),
        ("pmi --shift 2", tm.PMIEmbedding(shift=2.0)),
    ],
)
def test_train_takes_other_models(run, options, expected):
    assert run(f"train text.txt -o new --model {options}")[0] == 0
    assert tm.load("new").most_similar("w1") == expected.fit("text.txt").most_similar("w1")


def test_queries(run):
    model = tm.load("model")
    found = json.loads(run("similar model w1 w2 -n 3 --json")[1])
    assert found == {word: list(map(list, model.most_similar(word, topn=3))) for word in ("w1", "w2")}
    assert run("similar model w1")[1].split()[:2] == ["w1", found["w1"][0][0]]
    answer = model.analogy("w1", "w2", "w13")[0][0]
    assert run("analogy model w1 w2 w13")[1].split()[0] == answer
    Path("questions").write_text(f": some\nw1 w2 w13 {answer}\n: none\na b c d\n")
    Path("pairs").write_text("w1 w2 9\nw1 w30 1\n")
    scores = json.loads(run("evaluate model questions pairs --json")[1])
    assert scores["questions"] == {"accuracy": 1, "coverage": 0.5, "sections": {"some": 1, "none": None}}
    assert "pairs: spearman 1.000" in run("evaluate model pairs")[1]


def test_evaluate_rejects_a_file_that_has_no_known_row(run):
    Path("ratings").write_text("196 242 3 881250949\n186 302 3 891717742\n")
    status, out, err = run("evaluate model ratings")
    assert (status, out) == (2, "") and "No row of ratings" in err


def test_integer_keys(run):
    tm.Word2Vec(8).fit(planted_rows()).save("walks")
    assert json.loads(run("similar walks 3 --json")[1])["3"][0][0] in range(10)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "COMMAND"),
        ("train text.txt", "--output"),
        ("train text.txt -o new --model cbow --sg", "must not contradict --model cbow"),
        ("train absent.txt -o new", "absent.txt"),
        ("train text.txt -o absent/new", "does not exist"),
        ("train text.txt -o text.txt", "also an input"),
        ("train text.txt -o new --vector-size 0", "--vector-size must be at least 1"),
        ("train text.txt -o new --min-count 9999", "--min-count 9999"),
        ("train text.txt -o new --tokenizer whitespace --stem english", "--stem"),
        ("train posts.csv -o new --field body", "--encoding cp1252"),
        ("train posts.csv -o new --encoding cp1252", "with --field. They are: 'id', 'body'"),
        ("train text.txt -o new --model glove --negative 3", "--negative does not apply"),
        ("train . -o new", "inside"),
        ("train text.txt -o new --stop-words stop.txt", "No such file"),
        ("similar model W1", "Did you mean 'w1'?"),
        ("similar text.txt w1", "not a file of vectors"),
        ("similar absent w1", "absent"),
        ("evaluate model text.txt", "line 1"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(run, command, cause):
    status, out, err = run(command)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not Path("new").exists()


def test_the_demo_finds_sensible_neighbours():
    command = [sys.executable, "-m", "textmodels", "demo", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    found = {word: {key for key, _ in near} for word, near in json.loads(done.stdout).items()}
    assert found["month"] & {"year", "day"}
    assert found["thread"] & {"threads", "lock"}
    assert "100%" in done.stderr
