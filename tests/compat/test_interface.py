"""The names and signatures beside gensim's, what is refused, and what is saved."""

import importlib
import inspect
import pickle
import re
from pathlib import Path

import gensim
import numpy as np
import pytest

import textmodels as tm
from tests.support.compat_examples import ADAPTERS, answers
from tests.support.samples import run_python
from textmodels import compat
from textmodels.compat import corpora, models

MODULES = (
    "utils matutils parsing parsing.preprocessing parsing.porter corpora corpora.dictionary corpora.mmcorpus "
    "similarities similarities.docsim models models.word2vec models.keyedvectors models.doc2vec "
    "models.fasttext models.phrases models.tfidfmodel models.lsimodel models.ldamodel models.ldamulticore "
    "models.coherencemodel models.callbacks"
)
PAGE = Path(__file__).parents[2] / "docs/gensim.md"


def pairs_of(module):
    """Each public class and function that gensim's module defines or, if it is a package, offers."""
    ours, theirs = (
        importlib.import_module(f"{package}.{module}") for package in ("textmodels.compat", "gensim")
    )
    for name, thing in vars(theirs).items():
        home = getattr(thing, "__module__", None) or ""
        is_own = home == theirs.__name__ or (hasattr(theirs, "__path__") and home.startswith(theirs.__name__))
        if callable(thing) and is_own and not name.startswith("_"):
            yield name, vars(ours).get(name), thing


def arguments(function):
    parameters = inspect.signature(function).parameters.values()
    named = (p for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD and p.name != "self")
    return [
        (p.name, "filters" if p.name == "filters" else getattr(p.default, "__name__", p.default))
        for p in named
    ]


def gaps():
    """By module or class. A name that a class inherits counts for its base only."""
    found = {}
    for module in MODULES.split():
        for name, ours, theirs in pairs_of(module):
            if ours is None:
                found.setdefault(module, set()).add(name)
            elif inspect.isclass(theirs):
                for member in (
                    member for member in dir(theirs) if member[0] != "_" and not hasattr(ours, member)
                ):
                    owner = next(base for base in theirs.__mro__ if member in vars(base))
                    found.setdefault(owner.__name__, set()).add(member)
    return found


def test_each_gap_is_listed_in_the_docs():
    rows = re.findall(
        r"^\| `([\w.]+)` \| (.*) \|$", PAGE.read_text("utf-8").partition("## Not there")[2], re.MULTILINE
    )
    assert {owner: set(names.split(", ")) for owner, names in rows} == gaps()


@pytest.mark.parametrize("module", MODULES.split())
def test_signatures_are_gensims(module):
    different = []
    for name, ours, theirs in pairs_of(module):
        members = [member for member in dir(theirs) if member[0] != "_" or member == "__init__"]
        pairs = [(f"{name}.{m}", getattr(ours, m, None), getattr(theirs, m)) for m in members]
        for label, mine, peer in pairs if inspect.isclass(theirs) and ours else [(name, ours, theirs)]:
            if mine is not None and (inspect.isfunction(peer) or inspect.ismethod(peer)):
                expected = arguments(peer)
                if arguments(mine)[: len(expected)] != expected:
                    different.append((label, arguments(mine), expected))
    assert different == []


def test_it_works_without_gensim():
    code = """
        import sys
        sys.modules["gensim"] = None
        from tests.support.gensim_programs import program
        from tests.support.samples import planted_text
        texts = [text.translate(str.maketrans("0123456789", "abcdefghij")) for text in planted_text()]
        factors = program("search", True)(texts, 4)["factors"]
        print(len(factors), len(program("documents", True)(texts, texts[:3])["later"]))
    """
    assert run_python(code, PYTHONPATH=str(Path(__file__).parents[2])) == "4 3"


def overriding(base, name):
    return type("Mine", (base,), {name: lambda self: None})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: importlib.import_module("textmodels.compat.downloader").load("text8"), "downloads nothing"),
        (lambda: exec("from textmodels.compat.models import HdpModel"), "no HdpModel. Import it from gensim"),
        (lambda: overriding(models.Word2Vec, "_do_train_job"), "Mine overrides _do_train_job"),
        (lambda: overriding(models.Doc2Vec, "_train_epoch"), "_train_epoch"),
        (lambda: overriding(models.LdaMulticore, "do_estep"), "do_estep"),
        (lambda: overriding(models.LdaModel, "inference"), "overrides inference"),
        (lambda: models.Word2Vec()["king"], "follows gensim 4"),
        (lambda: models.Doc2Vec(dm_concat=1), "dm_concat=1, only 0"),
        (lambda: models.Doc2Vec(hs=1), "hs=1, only 0"),
        (lambda: models.Doc2Vec([["a", "b"]]), "must be TaggedDocument"),
        (lambda: models.Doc2Vec([models.doc2vec.TaggedDocument(["a"], [10**12])]), "as strings"),
        (lambda: models.LdaModel([[(0, 1), (1, 1)]], eta=[1, 2]), "seed_words"),
        (lambda: models.LdaModel([["a", "b"]]), "as Dictionary.doc2bow gives"),
        (lambda: models.TfidfModel([["12", "34"]]), "as Dictionary.doc2bow gives"),
        (lambda: models.LdaModel([[(3, 1)]], id2word={0: "a"}), "id 3, and there are 1 terms"),
        (lambda: models.LdaModel([[(0, -1)]]), "negative"),
        (lambda: models.LsiModel([[(0, np.nan)]]), "finite"),
        (lambda: corpora.Dictionary(["a text"]), "Split it first"),
        (lambda: corpora.Dictionary([["a", None]]), "not None"),
    ],
)
def test_what_cannot_be_honoured_is_named(call, message):
    with pytest.raises(Exception, match=message):
        call()


@pytest.mark.parametrize("cls", [corpora.Dictionary, models.Word2Vec, models.KeyedVectors, models.LdaModel])
def test_gensims_pickles_are_refused_with_the_way_out(cls, tmp_path):
    gensim.corpora.Dictionary().save(str(tmp_path / "theirs"))
    with pytest.raises(tm.FormatError, match="pickle.*export it"):
        cls.load(tmp_path / "theirs")


@pytest.mark.parametrize("name", ADAPTERS)
def test_each_is_saved_and_pickled_whole(name, tmp_path):
    (thing := ADAPTERS[name]()).save(tmp_path / "saved")
    copies = [type(thing).load(tmp_path / "saved", mmap) for mmap in (None, "r")]
    assert [answers(copy) for copy in [*copies, pickle.loads(pickle.dumps(thing))]] == [answers(thing)] * 3


def test_saving_runs_no_code_and_loses_nothing(tmp_path):
    path = tmp_path / "saved"
    with pytest.raises(ValueError, match="'wlocal' holds.*pickle"):
        models.TfidfModel([[(0, 1)]], wlocal=lambda counts: counts).save(path)
    assert not path.exists()
    words = corpora.Dictionary([["a"]])
    words.notes = {(1, "x"): [np.arange(3, dtype=np.uint8), {2.5}]}
    words.save(path)
    assert repr(corpora.Dictionary.load(path).notes) == repr(words.notes)
    with pytest.raises(tm.FormatError, match="holds a compat.Dictionary, not a LsiModel"):
        models.LsiModel.load(path)
    with pytest.raises(tm.FormatError, match="load method of that class"):
        tm.load(path)
    assert compat.utils.SaveLoad.load(path).token2id == {"a": 0}
