from functools import cache

import pytest

import textmodels as tm
from textmodels._ext import variant
from textmodels.bayes.inference import exact, plans
from textmodels.bayes.inference.gibbs import run as gibbs


@pytest.fixture(scope="session")
def real(data):
    """A network of the bnlearn repository. It is shared: do not change it."""
    return cache(lambda name: tm.BayesianNetwork.load(data(f"bayesnets/bif/{name}.bif.gz")))


@pytest.fixture
def each_variant(isa, monkeypatch):
    for module in exact, gibbs, plans:
        monkeypatch.setattr(module, "kernels", variant("bayes.inference", isa))


@pytest.fixture
def leak():
    net = tm.BayesianNetwork().add("leak", [False, True], table=[0.8, 0.2])
    return net.add("wet", ["no", "yes"], ["leak"], [[0.9, 0.1], [0.1, 0.9]])
