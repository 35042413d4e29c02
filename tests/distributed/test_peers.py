"""Training checks for the undocumented part of Dask that it uses, before it reads any text."""

import pytest
from distributed import Client

import textmodels as tm
from tests.support.clusters import ON_LOOPBACK


def test_worker_without_the_interface_is_rejected_before_reading(tmp_path):
    def remove_interface(dask_worker):
        dask_worker.rpc = type("Pool", (), {"close": dask_worker.rpc.close, "remove": print})()

    with Client(n_workers=1, **ON_LOOPBACK) as client:
        client.run(remove_interface)
        with pytest.raises(RuntimeError, match="lacks the worker interface"):
            tm.distributed.fit(tm.Word2Vec(), tmp_path / "missing.txt", client)
