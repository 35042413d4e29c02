"""Training on a cluster: as good as on one machine, and unharmed by a lost worker."""

import os
import signal
import threading
import time

import dask.bag
import numpy as np
import psutil
import pytest
from scipy.special import gammaln

import textmodels as tm
from tests.support.clusters import MODELS, ROWS, WALKS, learned
from tests.support.samples import planted_rows, planted_text, purity, several_threads
from textmodels.distributed import fit, group, rounds

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def unbroken(client):
    return {name: learned(fit(make(), WALKS, client)) for name, make in MODELS.items()}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sg": False},
        {"objective": "hierarchical"},
        {"objective": "nce", "bias": True},
        {"tied": True, "bias": True},
    ],
    ids=str,
)
def test_word2vec_learns_as_on_one_machine(client, options, tmp_path):
    found, expected = (tm.Word2Vec(16, epochs=3, sample=0, **options) for _ in range(2))
    fit(found, WALKS, client).save(tmp_path / "model")
    expected.fit(ROWS)
    assert list(found.wv) == list(expected.wv)
    np.testing.assert_array_equal(found.wv.counts, expected.wv.counts)
    assert purity(found.wv) == 1
    assert tm.load(tmp_path / "model").log_likelihood(ROWS) > expected.log_likelihood(ROWS) - 0.03


def test_fasttext_learns_as_on_one_machine(client, tmp_path):
    texts = planted_text(2000)
    fit(MODELS["fasttext"](), dask.bag.from_sequence(texts, npartitions=4), client).save(tmp_path / "model")
    found, expected = tm.load(tmp_path / "model"), MODELS["fasttext"]().fit(texts)
    assert list(found.wv) == list(expected.wv)
    assert found.log_likelihood(texts) > expected.log_likelihood(texts) - 0.03
    assert {word[:2] for word, _ in found.wv.most_similar("w2x", topn=5)} == {"w2"}


def test_a_round_is_one_task_for_each_worker(client):
    def tasks_of(epochs):
        def count(dask_scheduler):
            return sum(prefix.state_counts["memory"] for prefix in dask_scheduler.task_prefixes.values())

        before = client.run_on_scheduler(count)
        fit(MODELS["lda"]().set_params(epochs=epochs), WALKS, client)
        return client.run_on_scheduler(count) - before

    assert tasks_of(13) - tasks_of(3) == 10 * 3


def test_one_giant_document_is_shared_out(client):
    model = fit(MODELS["word2vec"](), dask.bag.from_sequence([ROWS.ravel().tolist()]), client)
    assert purity(model.wv) == 1


def test_glove_fits_the_counts_as_on_one_machine(client):
    rows = planted_rows(size=100)
    counts = tm.Cooccurrence().fit(rows).matrix_.tocoo()

    def loss(model):
        scores = model.word_vectors_.vectors @ model.context_vectors_.vectors.T
        scores += model.word_bias_[:, None] + model.context_bias_
        errors = scores[counts.row, counts.col] - np.log(counts.data)
        return np.mean(np.minimum(1, counts.data / 10) ** 0.75 * errors**2)

    found = fit(tm.GloVe(16, epochs=10), dask.bag.from_sequence(rows.tolist(), npartitions=2), client)
    assert loss(found) == pytest.approx(loss(tm.GloVe(16, epochs=10).fit(rows)), rel=0.05)
    assert loss(found) == pytest.approx(found.loss_[-1], rel=0.15)


def dirichlet_evidence(counts, prior):
    of_rows = gammaln(prior.sum()) - gammaln(counts.sum(axis=1) + prior.sum())
    return (gammaln(counts + prior) - gammaln(prior)).sum() + of_rows.sum()


@pytest.mark.parametrize(("n_topics", "epochs"), [(6, 30), (170, 15)], ids=["dense", "sparse"])
def test_lda_counts_each_token_once(client, n_topics, epochs):
    options, corpus = {"epochs": epochs, "max_df": 1.0}, tm.Corpus(ROWS)
    found, expected = fit(tm.LDA(n_topics, **options), WALKS, client), tm.LDA(n_topics, **options).fit(corpus)
    words, documents = found._word_counts.toarray(), found._document_counts.toarray()
    np.testing.assert_array_equal(words.sum(axis=1), corpus.vocabulary.counts)
    np.testing.assert_array_equal(documents.sum(axis=1), corpus.lengths)
    np.testing.assert_array_equal(words.sum(axis=0), documents.sum(axis=0))
    joint = dirichlet_evidence(words.T, np.full(40, found.eta_)) + dirichlet_evidence(documents, found.alpha_)
    assert found.log_likelihood_[-1] == pytest.approx(joint / corpus.n_tokens)
    assert found.perplexity(corpus) < 1.08 * expected.perplexity(corpus)


@pytest.mark.parametrize("name", MODELS)
def test_workers_may_be_left_without_text(client, name):
    documents = [[], list(range(40)) * 100, [], [41], []]
    model = MODELS[name]().set_params(**{"min_df": 1} if name == "lda" else {"min_count": 1})
    assert np.isfinite(learned(fit(model, dask.bag.from_sequence(documents), client))[0]).all()


@pytest.mark.parametrize("name", MODELS)
def test_a_callback_stops_the_run_and_a_checkpoint_finishes_it(client, unbroken, name, tmp_path, capsys):
    epoch_counts = []

    def stop(model, epoch):
        epoch_counts.append(len(learned(model)[2]))
        return epoch == 2

    fit(MODELS[name](), WALKS, client, callback=stop, checkpoint=tmp_path / "c")
    assert epoch_counts == [1, 2]
    model = MODELS[name]().set_params(progress=True)
    assert learned(fit(model, WALKS, client, checkpoint=tmp_path / "c")) == unbroken[name]
    assert "epoch 3/3" in capsys.readouterr().err
    assert learned(fit(MODELS[name](), WALKS, client, checkpoint=tmp_path / "c")) == unbroken[name]


def back_to_three(client):
    """Now and then Dask's replacement for a killed worker does not join."""
    try:
        client.wait_for_workers(3, timeout=20)
    except TimeoutError:
        client.cluster.scale(0)
        client.cluster.sync(client.cluster._correct_state)
        client.cluster.scale(3)
        client.wait_for_workers(3, timeout=60)


def kill_a_worker_in(epoch, client, monkeypatch):
    """With a task of that epoch on its way."""
    call, victims = group.WorkerGroup.call, [pid for _, pid in sorted(client.run(os.getpid).items())][-1:]

    def deadly(workers, rank, method, *futures, **constants):
        result = call(workers, rank, method, *futures, **constants)
        if constants.get("epoch") == epoch and rank == 1 and victims:
            psutil.Process(victims.pop()).kill()
        return result

    monkeypatch.setattr(group.WorkerGroup, "call", deadly)


@pytest.mark.parametrize(("name", "backups"), [("word2vec", False), ("glove", True), ("lda", True)])
def test_a_killed_worker_changes_nothing(client, unbroken, name, backups, monkeypatch, caplog):
    """Without a backup or a new worker, the others start again and one takes two shards."""
    monkeypatch.setattr(rounds, "_SECONDS_FOR_A_RESTART", 30 * backups)
    kill_a_worker_in(2, client, monkeypatch)
    model = fit(MODELS[name](), WALKS, client, callback=(lambda *_: None) if backups else None)
    back_to_three(client)
    assert f". Going back to epoch {1 + backups}." in caplog.text  # The client or a worker may notice first.
    assert learned(model) == unbroken[name]


def test_a_worker_killed_while_reading(client, tmp_path):
    def die_once(row):
        if row == ROWS[1500].tolist() and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            psutil.Process().kill()
        return row

    found, expected = fit(tm.TfIdf(), WALKS.map(die_once), client), tm.TfIdf().fit(ROWS.tolist())
    back_to_three(client)
    assert (tmp_path / "died").exists()
    np.testing.assert_array_equal(found._documents.toarray(), expected._documents.toarray())


def test_divergence_is_reported(client):
    with pytest.raises(tm.Diverged, match="epoch 1"):
        fit(tm.Word2Vec(16, sample=0, learning_rate=1e4), WALKS, client)


@pytest.fixture
def ctrl_c():
    """A process that was started in the background ignores it."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


@pytest.mark.skipif(os.name == "nt", reason="os.kill with SIGINT terminates the process on Windows")
def test_ctrl_c_leaves_nothing_on_the_workers(client, ctrl_c):
    def states():
        from textmodels.distributed import group

        return len(group._states)

    def interrupt(model, epoch):
        if epoch == 1:
            assert sum(client.run(states).values()) == 3
            threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()

    with pytest.raises(KeyboardInterrupt) as kept:  # as a notebook keeps the frames of the last error
        fit(tm.LDA(4, epochs=300, max_df=1.0), WALKS, client, callback=interrupt)
    for _ in range(100):
        if not (left := sum(client.run(states).values())):
            break
        time.sleep(0.1)
    assert kept and not left


def test_the_commands_take_a_scheduler(client, run):
    address = client.scheduler.address
    status, output, _ = run(
        f"train text.txt -o out --vector-size 8 --sample 0 --epochs 5 --scheduler {address}"
    )
    assert (status, len(tm.load("out").wv)) == (0, 40)
    assert "6,000 tokens" in output
    options = f"--field body --encoding cp1252 --epochs 3 --num-topics 2 --scheduler {address}"
    assert run(f"topics posts.csv --rows rows.csv {options}")[0] == 0
    assert len(np.loadtxt("rows.csv", delimiter=",", skiprows=1)) == 300
    status, _, errors = run(f"train text.txt -o out --model pmi --scheduler {address}")
    assert (status, "PMIEmbedding cannot be fitted on a cluster" in errors) == (2, True)


def test_a_checkpoint_depends_on_the_text_and_not_on_its_partitions(client, tmp_path):
    first = fit(MODELS["lda"]().set_params(epochs=1), WALKS, client, checkpoint=tmp_path / "c")
    again = fit(tm.LDA(**first.get_params()), WALKS.repartition(2), client, checkpoint=tmp_path / "c")
    assert learned(again) == learned(first)
    with pytest.raises(ValueError, match="other data"):
        fit(again, WALKS.map(lambda row: row[::-1]), client, checkpoint=tmp_path / "c")
    with pytest.raises(ValueError, match="place was 'a cluster'"):
        again.fit(ROWS.tolist(), checkpoint=tmp_path / "c")


@pytest.mark.parametrize("name", ["word2vec", "glove"])
def test_a_checkpoint_refuses_other_text_with_the_same_counts(client, name, tmp_path):
    def fitted(source):
        return learned(fit(MODELS[name]().set_params(epochs=1), source, client, checkpoint=tmp_path / "c"))

    assert fitted(WALKS) == fitted(WALKS.repartition(3))
    rows = ROWS.tolist()
    reordered, cut_elsewhere = (
        [*rows[:-1], rows[-1][::-1]],
        [*rows[:-2], rows[-2][:-1], rows[-2][-1:] + rows[-1]],
    )
    for other in reordered, cut_elsewhere:
        with pytest.raises(ValueError, match="other data"):
            fitted(dask.bag.from_sequence(other, npartitions=4))


FLAT = [[word] for word in ROWS[:50].ravel().tolist()] + [[1, 2]] * 20


@pytest.mark.parametrize(
    ("model", "documents", "message"),
    [
        (tm.Word2Vec(4, epochs=1, sample=0), FLAT, "one word"),
        (tm.GloVe(4, epochs=1), FLAT, "one word"),
        (tm.Cooccurrence(), FLAT, "one word"),
        (tm.LDA(2, epochs=1), FLAT, "one word"),
        (tm.Word2Vec(4, epochs=1, sample=1e-12), ROWS[:50].tolist(), "removed nearly every token"),
    ],
)
def test_a_cluster_reports_bad_input_as_one_machine_does(client, model, documents, message, tmp_path):
    """The test settings turn a DataWarning into an exception."""
    options = {"checkpoint": tmp_path / "c"} if "epochs" in model.get_params() else {}
    with pytest.raises((ValueError, tm.DataWarning), match=message) as local:
        model.fit(documents)
    with pytest.raises(local.type) as remote:
        fit(model, dask.bag.from_sequence(documents, npartitions=3), client, **options)
    assert str(remote.value) == str(local.value)


@pytest.mark.parametrize("name", MODELS)
def test_workers_train_on_two_threads_each(client, name):
    rows = planted_rows(1300, 1000, groups=8, size=100)
    with several_threads():
        model = MODELS[name]().set_params(workers=2, epochs=15 if name == "lda" else 3)
        fit(model, dask.bag.from_sequence(rows.tolist(), npartitions=3), client)
    if name == "lda":
        assert model.log_likelihood_[-1] > model.log_likelihood_[0] + 0.5
    else:
        assert purity(model.wv, size=100) > 0.95
