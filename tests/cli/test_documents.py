import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import textmodels as tm
from tests.support.samples import labels_of, planted_text

TEXTS = planted_text()


@pytest.fixture(autouse=True)
def files(run):
    records = [{"text": text, "label": label} for text, label in zip(TEXTS, labels_of(TEXTS), strict=True)]
    Path("train.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    Path("test.csv").write_text("label,text\n0,w1 w2\n1,w11 w12\n\n1,w3 w4\n")
    Path("holes.csv").write_text("label,text\n0,w1\n,w2\n")


def read_rows(name):
    with open(name, newline="") as file:
        header, *rows = csv.reader(file)
    return header, np.array([[cell or "nan" for cell in row] for row in rows], float)


@pytest.mark.parametrize("kind", ["lda", "lsi"])
def test_topics_are_found_saved_and_applied(run, kind):
    status, out, _ = run(
        f"topics text.txt --model {kind} --num-topics 4 -o topics --rows rows.csv --min-length 3 --json"
    )
    model = tm.load("topics")
    assert status == 0
    assert [topic["words"] for topic in json.loads(out)] == json.loads(json.dumps(model.top_words()))
    header, rows = read_rows("rows.csv")
    assert header == ["document", "topic", "topic_1", "topic_2", "topic_3", "topic_4"]
    assert rows[:, 0].tolist() == list(range(1, 301))

    assert len(run("topics test.csv --field text --apply topics --rows new.csv")[1].splitlines()) == 4
    np.testing.assert_allclose(
        read_rows("new.csv")[1][:, 2:], model.transform(["w1 w2", "w11 w12", "", "w3 w4"]), rtol=1e-5
    )
    # The saved tokenizer drops w1 to w9 as too short, which leaves only the second row a topic.
    assert np.isnan(read_rows("new.csv")[1][:, 1]).tolist() == [True, False, True, True]


def test_a_model_without_a_tokenizer_is_not_applied_to_raw_text(run):
    tm.LSI(2).fit(map(str.split, TEXTS)).save("topics")
    assert "no tokenizer" in run("topics text.txt --apply topics")[2]


def test_the_page(run):
    pytest.importorskip("pyLDAvis")
    assert run("topics text.txt --num-topics 4 --html page.html")[0] == 0
    assert "new LDAvis" in Path("page.html").read_text("utf-8")


def test_classify(run):
    result = json.loads(run("classify train.jsonl test.csv --field text --label label -o bayes --json")[1])
    assert result["accuracy"] == 2 / 3
    assert result["classes"]["1"] == {"precision": 1, "recall": 0.5, "f1": 2 / 3, "documents": 2}
    assert list(tm.load("bayes").predict(["w31"])) == ["3"]
    assert run("classify train.jsonl test.csv --kind complement")[1].startswith(
        "accuracy 0.667 on 3 documents"
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("topics text.txt --apply model", "no topics"),
        ("topics text.txt --apply model --num-topics 3", "--num-topics cannot go with --apply"),
        ("topics text.txt --apply model --rows model", "is also an input"),
        ("topics text.txt --rows new -o new", "is also an input"),
        ("topics test.csv --field text --rows test.csv", "is also an input"),
        ("topics text.txt --model lsi --html new", "LDA"),
        ("topics text.txt --model lsi --alpha 1", "--alpha does not apply"),
        ("classify train.jsonl test.csv --label class", "no field 'class'"),
        ("classify train.jsonl holes.csv", "record 2"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(run, command, cause):
    status, out, err = run(command)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_cross_validation_scores_documents_that_the_model_has_not_seen(run):
    Path("unique.csv").write_text(
        "text,label\n" + "".join(f"only{i} same,{'ab'[i % 2]}\n" for i in range(20))
    )
    assert json.loads(run("classify unique.csv unique.csv --json")[1])["accuracy"] == 1
    assert json.loads(run("classify unique.csv --cv 5 --json")[1])["accuracy"] == 0.5
    assert json.loads(run("classify train.jsonl --cv 3 --json")[1])["accuracy"] > 0.95


def test_a_saved_classifier_labels_new_documents(run):
    Path("moods.csv").write_text("title,text,label\nSo,good days,=glad()\nSo,bad days,-1\n")
    Path("new.txt").write_text("Bad\ngood good\n")
    assert run("classify moods.csv --join title -o model")[0] == 0
    assert json.loads(run("classify new.txt --apply model --rows out.csv --json")[1]) == {
        "predicted": {"-1": 1, "=glad()": 1}
    }
    assert Path("out.csv").read_text() == "document,predicted,probability\n1,-1,0.666667\n2,'=glad(),0.8\n"
    assert json.loads(run("classify moods.csv --apply model --label label --json")[1])["accuracy"] == 1


@pytest.mark.parametrize(
    "flags", ["", "test.csv --cv 3", "--cv 1", "--apply m -o n", "-o m --rows train.jsonl"]
)
def test_classify_refuses_flags_that_contradict(run, flags):
    status, out, _ = run(f"classify train.jsonl {flags}")
    assert (status, out, Path("m").exists()) == (2, "", False)


@pytest.mark.parametrize("kind", ["bm25", "tfidf", "lsi"])
def test_search_shows_where_each_hit_is(run, kind):
    Path("posts.csv").write_text("ann,tea\nbo,red tea\ncy,green jam jam\ndi,red tea\n")
    status, out, _ = run(
        f"search posts.csv Tea --no-header --field 1 --keep 0 --skip-rows 1 --model {kind} --json"
    )
    assert status == 0
    assert (4, {"0": "di"}, "red tea") in [
        (hit["source"], hit["fields"], hit["words"]) for hit in json.loads(out)[:2]
    ]


def test_text_can_be_piped_in():
    command = [sys.executable, "-m", "textmodels", "search", "-", "jam", "--split", "paragraphs"]
    done = subprocess.run(command, input="red\ntea\n\ngreen\njam", text=True, capture_output=True, check=True)
    assert done.stdout.endswith("standard input  green jam\n")


def test_an_option_may_stand_between_the_two_files(run):
    between = run("classify train.jsonl --kind complement test.csv")
    assert between[0] == 0 and between == run("classify train.jsonl test.csv --kind complement")


def test_cross_validation_keeps_a_records_paragraphs_in_one_fold(run):
    """Each record has its own word, so a label is predictable only from the same record."""
    records = [{"text": "\n\n".join([f"word{i} text"] * 4), "label": "xy"[i % 2]} for i in range(20)]
    Path("records.jsonl").write_text("\n".join(map(json.dumps, records)))
    status, output, _ = run("classify records.jsonl --cv 5 --split paragraphs --json")
    assert (status, json.loads(output)["accuracy"]) == (0, 0.5)
    assert "20 labelled documents" in run("classify records.jsonl --cv 21 --split paragraphs")[2]


@pytest.mark.parametrize("label", [["x", "y"], {"x": 1}, "['x', 'y']"])
def test_several_labels_for_one_document_are_rejected(run, label):
    Path("records.jsonl").write_text(json.dumps({"text": "some text", "label": label}))
    status, _, errors = run("classify records.jsonl -o classifier")
    assert status == 2
    assert "one label for each document" in errors
