"""Fits on three workers across a network with delay, and harms one.

It fails unless each fit counts each document once, and gives the very model of a fit without a fault.
Dask's time-outs are its defaults, except that it drops a frozen worker after 40 seconds instead of 300.
"""

import argparse
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import textmodels as tm
from benchmarks.harness.markdown_tables import print_rows
from benchmarks.quality.panel_tasks import part_of_wikipedia
from benchmarks.scaling.cluster import after_epoch
from benchmarks.scaling.network_namespaces import Hosts, end

WORKERS, DELAY_MS, MAX_SECONDS = 3, 2, 1800
SCHEDULER = f"tcp://{Hosts.address(0)}:8786"
MODELS = {
    "TfIdf": lambda: tm.TfIdf(min_df=5, progress=False),
    "LDA": lambda: tm.LDA(20, epochs=10, progress=False),
    "Word2Vec": lambda: tm.Word2Vec(32, epochs=3, max_vocab=10_000, progress=False),
}


class Workers:
    """One on each host but the first. The faults strike the last."""

    def __init__(self, hosts, client):
        self._hosts, self._client, self._processes = hosts, client, {}

    def renew(self):
        self._hosts.reconnect()
        if harmed := self._processes.pop(WORKERS, None):
            end(harmed)
            while len(self._client.nthreads()) == WORKERS:
                time.sleep(0.1)
        for host in set(range(1, WORKERS + 1)) - set(self._processes):
            options = (
                f"--host {Hosts.address(host)} --nthreads 1 --no-nanny --no-dashboard --memory-limit 4GB"
            )
            command = f"-m dask worker {SCHEDULER} {options} --local-directory {self._hosts.folder}"
            self._processes[host] = self._hosts.start(host, f"{sys.executable} {command}")
        self._client.wait_for_workers(WORKERS, timeout=120)

    def none(self):
        pass

    def paused(self):
        """By Dask, as for lack of memory."""

        def lower_threshold(dask_worker):
            dask_worker.memory_manager.memory_pause_fraction = 1e-9

        self._client.run(lower_threshold, workers=[max(self._client.nthreads())])

    def frozen(self):
        os.killpg(self._processes[WORKERS].pid, signal.SIGSTOP)

    def killed(self):
        end(self._processes[WORKERS])

    def cut_off(self):
        self._hosts.cut_off(WORKERS)

    def cut_off_briefly(self):
        self.cut_off()
        time.sleep(5)
        self._hosts.reconnect()


FAULTS = ["paused", "frozen", "killed", "cut-off", "cut-off-briefly"]


def learned(model):
    if isinstance(model, tm.TfIdf):
        return [model.idf_, *(getattr(model._documents, name) for name in ("indptr", "indices", "data"))]
    if isinstance(model, tm.LDA):
        return [model.topic_word_, model.doc_topic_]
    return [model.wv.vectors]


def counted(model):
    """What a lost or repeated document would change. It does not depend on the order of training."""
    if isinstance(model, tm.LDA):
        return [np.rint(counts.sum(axis=1)) for counts in (model._word_counts, model._document_counts)]
    return learned(model) if isinstance(model, tm.TfIdf) else [model.wv.counts]


def are_equal(arrays, others):
    return all(map(np.array_equal, arrays, others))


def fit_with_fault(model, text, client, fault):
    """The fault comes early in the second epoch or, for a model without epochs, while the text is read."""
    is_due = threading.Event()
    if not hasattr(model, "epochs"):
        is_due.set()

    def strike():
        is_due.wait()
        time.sleep(0.1 if hasattr(model, "epochs") else 0.5)
        struck = time.perf_counter()
        fault()
        return struck

    with ThreadPoolExecutor(1) as pool, after_epoch(lambda _: is_due.set()):
        start, striking = time.perf_counter(), pool.submit(strike)
        try:
            tm.distributed.fit(model, text, client)
        finally:
            is_due.set()
        stop = time.perf_counter()
    if striking.result() > stop:
        raise SystemExit("The fit was over before the fault came.")
    return stop - start


def trials(hosts, client, text, faults):
    workers = Workers(hosts, client)
    for name, make in MODELS.items():
        local, unharmed = make().fit(text), None
        for fault in ["none", *faults]:
            workers.renew()
            seconds = fit_with_fault(model := make(), text, client, getattr(workers, fault.replace("-", "_")))
            unharmed = unharmed or model
            row = {
                "model": name,
                "fault": fault,
                "seconds": f"{seconds:.1f}",
                "counts as on one machine": are_equal(counted(model), counted(local)),
                "model as without a fault": are_equal(learned(model), learned(unharmed)),
            }
            print(row, flush=True)
            yield row


def main():
    from distributed import Client

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=f"{', '.join(FAULTS)} (default: all)")
    if unknown := set(faults := parser.parse_args().faults or FAULTS) - set(FAULTS):
        parser.error(f"no fault {unknown.pop()!r}; there are: {', '.join(FAULTS)}")
    for number in signal.SIGTERM, signal.SIGHUP, signal.SIGALRM:
        signal.signal(number, lambda number, _: sys.exit(f"Stopped by {signal.Signals(number).name}."))
    signal.alarm(MAX_SECONDS)
    os.environ["DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL"] = "40s"
    text = part_of_wikipedia(8, 0)
    with Hosts(MAX_SECONDS) as hosts:
        hosts.create(1 + WORKERS, DELAY_MS)
        print(
            "Between two workers:", hosts.run(1, f"ping -q -c 10 -i 0.2 {Hosts.address(2)}").splitlines()[-1]
        )
        hosts.enter(0)
        options = f"--host {Hosts.address(0)} --no-dashboard --dashboard-address 127.0.0.1:0"
        hosts.start(0, f"{sys.executable} -m dask scheduler {options}")
        with Client(SCHEDULER, timeout=60) as client:
            print_rows(rows := list(trials(hosts, client, text, faults)))
    return int(any(False in row.values() for row in rows))
