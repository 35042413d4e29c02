"""Runs every kernel of an installed wheel on small jobs with known answers. It needs no other package."""

import argparse
import json
import platform
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from threadpoolctl import threadpool_info

import textmodels as tm
from textmodels._ext import ISA
from textmodels._ext.common import runtime

GROUPS = np.arange(400) % 4  # Document d draws its words from group GROUPS[d], of ten words.
WORDS = 10 * GROUPS[:, None] + np.random.default_rng(0).integers(10, size=(400, 30))
TEXTS = [" ".join(f"wörd{word:02}" for word in row) for row in WORDS]


def check_build(variant: str | None, is_bundled: bool) -> None:
    package = Path(tm.__file__).parent
    assert "site-packages" in package.parts, f"{package} is not an installed wheel"
    assert variant == ISA if variant else ISA != "baseline"
    assert runtime.OPENMP
    assert (package / "py.typed").exists() and Path(tm.get_include(), "textmodels/simd.h").exists()
    if sys.platform == "linux" and is_bundled:
        libraries = [found["filepath"] for found in threadpool_info() if found["user_api"] == "openmp"]
        assert [Path(path).parent.name for path in libraries] == ["textmodels.libs"]


def check_vectors(folder: Path) -> None:
    for model in (
        tm.Word2Vec(16, sample=0, workers=2),
        tm.Word2Vec(16, sample=0, sg=False, objective="hierarchical", deterministic=True, workers=2),
        tm.GloVe(16, epochs=30, workers=2),
        tm.PMIEmbedding(4),
        tm.LSI(4),
    ):
        model.fit(TEXTS).save(folder / "model")
        tm.load(folder / "model").wv.save(folder / "vectors", format="word2vec")
        assert [word[:-1] for word, _ in tm.load(folder / "vectors").most_similar("wörd21", topn=3)] == [
            "wörd2"
        ] * 3, model


def check_documents() -> None:
    assert tm.NaiveBayes().fit(TEXTS, GROUPS).score(TEXTS, GROUPS) == 1
    assert tm.TfIdf().fit(TEXTS).search(TEXTS[7])[0][0] == 7
    assert tm.Phrases(threshold=0.3).fit_transform(TEXTS).n_tokens < WORDS.size
    for topics in 8, 600:  # the dense sampler and the sparse one
        model = tm.LDA(topics, alpha=0.01, epochs=20, max_df=1.0, workers=2).fit(TEXTS)
        assert model.perplexity(TEXTS[:20]) < 30  # Chance is 40.


def check_networks(folder: Path) -> None:
    net = tm.BayesianNetwork()
    net.add("leak", ["no", "yes"], table=[0.8, 0.2])
    net.add("wet", ["no", "yes"], parents=["leak"], table=[[0.9, 0.1], [0.1, 0.9]])
    net.save(folder / "leak.bif")
    for method in "exact", "gibbs", "meanfield", "loopy":
        posterior = tm.load(folder / "leak.bif").query(evidence={"wet": "yes"}, method=method)
        assert abs(posterior["leak"]["yes"] - 9 / 13) < 0.01, method
    assert len(tm.BayesianNetwork.learn(net.sample(500), workers=2).arcs) == 1


def check_sequences() -> None:
    assert tm.Node2Vec(8, workers=2).fit(WORDS[:, :2]).most_similar(21, topn=1)[0][0] // 10 == 2
    assert tm.Item2Vec(8, workers=2).fit(WORDS).recommend([21], topn=1)[0][0] // 10 == 2


def answers(model: Any) -> list[float]:
    if isinstance(model, tm.BayesianNetwork):
        return list(model.query("0", {"1": True})["0"].values())
    if hasattr(model, "transform"):
        rows = model.transform(TEXTS[:2])
        return np.ravel(rows.toarray() if hasattr(rows, "toarray") else rows).tolist()
    return [cosine for _, cosine in model.most_similar("wörd21")]


def exchange(folder: Path) -> None:
    """Leaves this platform's models there with their answers, and checks those of all the others."""
    (own := folder / f"{sys.platform}-{platform.machine()}").mkdir(parents=True, exist_ok=True)
    vectors = tm.Word2Vec(8, sample=0), tm.FastText(8, sample=0), tm.GloVe(8)
    models = [
        model.fit(TEXTS) for model in (*vectors, tm.TfIdf(), tm.LSI(4), tm.LDA(4, epochs=20, max_df=1.0))
    ]
    for model in [*models, tm.BayesianNetwork.learn(dict(enumerate(WORDS.T[:3] < 15)))]:
        model.save(path := own / f"{type(model).__name__}.safetensors")
        path.with_suffix(".json").write_text(json.dumps(answers(model)))
    for path in folder.glob("*/*.safetensors"):
        assert np.allclose(
            answers(tm.load(path)), json.loads(path.with_suffix(".json").read_text()), atol=1e-5
        ), path
    print(f"the same answers from the models of: {', '.join(sorted(path.name for path in folder.iterdir()))}")


if __name__ == "__main__":
    warnings.filterwarnings("error", module="textmodels")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variant", nargs="?", help="that must be chosen (default: any but the baseline)")
    parser.add_argument("--exchange", type=Path, help="a folder of models that other platforms saved")
    parser.add_argument("--unbundled", action="store_true", help="the build uses the system's OpenMP")
    arguments = parser.parse_args()
    check_build(arguments.variant, not arguments.unbundled)
    if arguments.exchange:
        exchange(arguments.exchange)
    check_sequences()
    with tempfile.TemporaryDirectory(prefix="мои módulos ") as scratch:
        check_vectors(Path(scratch))
        check_documents()
        check_networks(Path(scratch))
    print(
        f"passed: Python {sys.version.split()[0]}, NumPy {np.__version__}, SciPy {scipy.__version__}, {ISA}"
    )
