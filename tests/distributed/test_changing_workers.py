"""Workers that Dask pauses, starts and retires. They are threads of this process, which start quickly."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import Client, LocalCluster

import textmodels as tm
from tests.support.clusters import MODELS, ON_LOOPBACK, ROWS, WALKS, learned
from tests.support.samples import purity
from textmodels.distributed import fit, group, placement, rounds, worker_monitor

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def impatient(monkeypatch, caplog):
    monkeypatch.setattr(worker_monitor, "_SECONDS_BETWEEN_POLLS", 0.1)
    monkeypatch.setattr(worker_monitor, "_SECONDS_STUCK", 1.0)
    monkeypatch.setattr(group, "_SECONDS_PAUSED", 0.3)
    monkeypatch.setattr(rounds, "_SECONDS_FOR_A_RESTART", 0)
    caplog.set_level(logging.INFO, "textmodels")


@contextmanager
def cluster_of(n_workers):
    """The client knows only the address, as when the cluster is someone else's."""
    with (
        LocalCluster(
            n_workers=n_workers, processes=False, **ON_LOOPBACK | {"silence_logs": False}
        ) as cluster,
        Client(cluster.scheduler_address, set_as_default=False) as client,
    ):
        yield cluster, client


def pause(worker):
    """By Dask's own monitor of memory."""
    worker.memory_manager.memory_pause_fraction = 1e-9
    wait_until(lambda: worker.status.name == "paused")


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def group_sizes(caplog):
    return [record.args[0] for record in caplog.records if record.msg.startswith("Training on")]


@pytest.mark.parametrize("name", ["word2vec", "lda"])
def test_a_paused_workers_share_moves(name, caplog):
    with cluster_of(2) as (cluster, client):
        expected = learned(fit(MODELS[name](), WALKS, client))
        model = fit(MODELS[name](), WALKS, client, callback=lambda *_: pause(cluster.workers[1]))
    assert "is paused for lack of memory" in caplog.text
    assert (group_sizes(caplog), learned(model)) == ([2, 2, 1], expected)


@pytest.mark.parametrize("in_training", [False, True])
def test_a_fit_stops_when_all_are_paused(in_training):
    with (
        cluster_of(1) as (cluster, client),
        pytest.raises(tm.TooLarge, match="paused for lack of memory, at"),
    ):
        if not in_training:
            pause(cluster.workers[0])
        fit(MODELS["word2vec"](), WALKS, client, callback=lambda *_: pause(cluster.workers[0]))


def test_a_fit_stops_when_its_reading_waits_on_a_paused_worker():
    with cluster_of(2) as (cluster, client):
        pause(cluster.workers[0])
        watcher = worker_monitor.Roster(client)
        address = cluster.workers[0].address
        client.processing = lambda _: {address: ["read"]}
        wait_until(lambda: watcher.workers()[address].seconds_idle > 1)
        watcher.require_progress(lambda: {"another task"})
        with pytest.raises(tm.TooLarge, match=f"{address} is paused"):
            watcher.require_progress(lambda: {"read"})


def test_a_frozen_worker_is_reported_and_then_given_up(monkeypatch, caplog):
    monkeypatch.setattr(worker_monitor, "_SECONDS_QUIET", 1.0)
    monkeypatch.setattr(worker_monitor, "_SECONDS_SILENT", 1.5)
    with cluster_of(1) as (cluster, client), pytest.raises(TimeoutError, match="has not answered"):
        cluster.workers[0].periodic_callbacks["heartbeat"].stop()
        watcher = worker_monitor.Roster(client)
        wait_until(lambda: watcher.require_progress(set))
    assert "does not answer" in caplog.text


def test_a_share_that_cannot_fit_is_refused_before_training(caplog):
    with cluster_of(1) as (cluster, client), pytest.raises(tm.TooLarge, match="needs 0.10 GB .* at 0.08 GB"):
        cluster.scheduler.workers[cluster.workers[0].address].memory_limit = 10**8
        fit(tm.Word2Vec(100_000), WALKS, client)
    assert not group_sizes(caplog)


@pytest.mark.parametrize(
    ("limits", "n_before", "expected"),
    [
        ([100, 100, 100], 0, (3, "abc")),
        ([100, 10, 100], 0, (2, "ac")),  # A small worker is left out.
        ([100, 100], 3, (3, "ab")),  # One takes over a lost state.
        ([60, 60], 3, (2, "ab")),  # Two states do not fit one worker, and larger shares do.
        ([0] * 9, 0, (8, "abcdefgh")),
    ],
)
def test_placement(limits, n_before, expected):
    workers = [
        worker_monitor.Worker(name, 1, "running", 0, 0, 0, 0, limit)
        for name, limit in zip("abcdefghi", limits, strict=False)
    ]
    n_states, addresses = placement.place(workers, n_before, 8, lambda n: 20 + 30 / n)
    assert (n_states, "".join(addresses)) == expected


@pytest.mark.parametrize(("name", "minimum"), [("word2vec", 0), ("glove", 1), ("lda", 1)])
def test_an_adaptive_cluster_grows_and_keeps_its_workers(name, minimum, monkeypatch, caplog):
    monkeypatch.setattr(placement, "_TOKENS_PER_SQUARED_WORKER", 1000)

    def idle(model, epoch):
        """Long enough for idle workers to be retired."""
        wait_until(lambda: len(cluster.scheduler.workers) == 3)
        time.sleep(0.4)

    with cluster_of(minimum) as (cluster, client):
        cluster.adapt(minimum=minimum, maximum=3, interval="100ms", wait_count=2)
        model = fit(MODELS[name]().set_params(epochs=4), WALKS, client, callback=idle)
        assert group_sizes(caplog)[-1] == 3 and "Going back" not in caplog.text
        wait_until(lambda: len(cluster.scheduler.workers) == minimum)
    if name == "lda":
        np.testing.assert_array_equal(model._word_counts.sum(axis=1).A1, tm.Corpus(ROWS).vocabulary.counts)
    else:
        assert len(model.loss_) == 4 and purity(model.wv) > 0.9


def test_workers_that_train_are_not_retired(caplog):
    """Here the text asks for no more than one."""

    def shrink(model, epoch):
        cluster.adapt(minimum=0, maximum=3, interval="50ms", wait_count=1)
        time.sleep(0.5)

    with cluster_of(3) as (cluster, client):
        fit(MODELS["word2vec"](), WALKS, client, callback=shrink)
        assert group_sizes(caplog) == [3]
        wait_until(lambda: not cluster.scheduler.workers)


def test_two_fits_share_workers_of_one_thread():
    with cluster_of(2) as (_, client), ThreadPoolExecutor(2) as pool:
        first, second = pool.map(
            lambda _: fit(MODELS["lda"]().set_params(epochs=20), WALKS, client), range(2)
        )
    assert learned(first) == learned(second)


def test_an_adaptive_cluster_replaces_a_lost_worker_and_keeps_the_others(monkeypatch, caplog):
    monkeypatch.setattr(rounds, "_SECONDS_FOR_A_RESTART", 20)

    def lose_one(model, epoch):
        if epoch == 1:
            cluster.sync(cluster.workers.pop(2).close)
            cluster.worker_spec.pop(2)
            cluster.adapt(minimum=0, maximum=3, interval="200ms", wait_count=3)

    with cluster_of(3) as (cluster, client):
        fit(MODELS["word2vec"](), WALKS, client, callback=lose_one)
    assert group_sizes(caplog) == [3, 3]


@pytest.mark.parametrize("name", ["word2vec", "lda"])
def test_each_long_epoch_ends_in_a_backup(name, monkeypatch):
    """Here an epoch lasts an hour, by the clock that times the backups."""
    epochs, hours, gather = [], [0], group.WorkerGroup.gather

    def slow_gather(workers, futures):
        result = gather(workers, futures)
        hours[0] += any(future.key.startswith(("train", "sweep")) for future in np.ravel(futures))
        return result

    def back_up(self, workers, epoch, usual=rounds.Rounds._back_up):
        epochs.append(epoch)
        usual(self, workers, epoch)

    monkeypatch.setattr(rounds, "time", SimpleNamespace(monotonic=lambda: 3600 * hours[0]))
    monkeypatch.setattr(group.WorkerGroup, "gather", slow_gather)
    monkeypatch.setattr(rounds.Rounds, "_back_up", back_up)
    with cluster_of(1) as (_, client):
        fit(MODELS[name]().set_params(epochs=4), WALKS, client)
    assert epochs == [1, 2, 3, 4]


def test_closing_the_client_ends_the_fit_with_its_cause():
    with cluster_of(1) as (_, client), pytest.raises(ConnectionError, match="client is closed"):
        fit(MODELS["word2vec"](), WALKS, client, callback=lambda *_: client.close())


@pytest.mark.parametrize("name", ["word2vec", "glove", "lda"])
def test_a_checkpoint_resumes_on_other_workers(name, tmp_path):
    epochs = []

    def crash_after_epoch_1(model, epoch):
        epochs.append(epoch)
        if epoch == 1:
            raise InterruptedError

    options = {"checkpoint": tmp_path / "c", "callback": crash_after_epoch_1}
    with cluster_of(2) as (_, client), pytest.raises(InterruptedError):
        fit(MODELS[name](), WALKS, client, **options)
    with cluster_of(1) as (_, client):
        model = fit(MODELS[name](), WALKS, client, **options)
    assert epochs == [1, 2, 3]
    if name == "lda":
        np.testing.assert_array_equal(model._word_counts.sum(axis=1).A1, tm.Corpus(ROWS).vocabulary.counts)
        assert model.log_likelihood_ == sorted(model.log_likelihood_)
    else:
        assert purity(model.wv) > 0.9


def test_workers_are_listed_although_the_clients_cache_has_none(monkeypatch):
    with (
        LocalCluster(n_workers=6, processes=False, **ON_LOOPBACK) as cluster,  # Some versions cache 5.
        Client(cluster) as client,
    ):
        monkeypatch.setattr(client, "scheduler_info", lambda **kwargs: {"workers": {}})
        assert list(worker_monitor.Roster(client).workers()) == sorted(client.nthreads())
