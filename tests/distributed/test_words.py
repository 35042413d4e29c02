"""Words that are counted in buckets give the vocabulary of one machine."""

import lzma
from itertools import islice

import pytest

import textmodels as tm
from textmodels.distributed import words
from textmodels.distributed.cluster import Cluster
from textmodels.distributed.reading import ShardReader
from textmodels.distributed.tasks import Imports
from textmodels.distributed.text import SharedText
from textmodels.documents.vocabulary_pruning import Limits


@pytest.fixture(scope="module")
def path(data, tmp_path_factory):
    """Real text, in which LDA's default rule has function words and many rare words to judge."""
    with lzma.open(data("corpora/enwiki-part1.txt.xz"), "rt", encoding="utf-8") as file:
        text = " ".join(islice(file, 150)).split()
    path = tmp_path_factory.mktemp("words") / "text.txt"
    path.write_text("\n".join(" ".join(text[at : at + 200]) for at in range(0, len(text), 200)), "utf-8")
    return path


@pytest.fixture(scope="module")
def text(client, path):
    return SharedText(Cluster(client, 1, Imports()), path, ShardReader(None, {}, None), False, None)


@pytest.mark.parametrize(("min_count", "max_vocab"), [(1, None), (5, None), (2, 777)])
def test_the_vocabulary(text, path, min_count, max_vocab):
    expected = tm.Corpus(path).vocabulary
    found, size = (
        text.pruned_vocabulary(min_count, max_vocab),
        max_vocab or (expected.counts >= min_count).sum(),
    )
    assert len(text.shards) == 3
    assert (found.words, found.counts.tolist()) == (expected.words[:size], expected.counts[:size].tolist())


@pytest.mark.parametrize("limits", [(None, None, None), (40, None, 500), (1, 0.05, 4000), (3, 1.0, None)])
def test_the_terms(text, path, limits):
    found, _ = text.choose_terms(Limits(*limits))
    expected = tm.LDA(2, epochs=1, **dict(zip(Limits._fields, limits, strict=False))).fit(path)
    assert (found.words, list(found.dropped)) == (expected.words_, expected.dropped_words_)


def test_no_task_holds_all_words(text, path):
    cluster, buckets = text.cluster, text._word_counts(False)
    sizes = [len(bucket.words) for bucket in cluster.gather(buckets)]
    assert sum(sizes) == len(tm.Corpus(path).vocabulary) > 2.8 * max(sizes)
    frequent = cluster.gather(
        words.from_buckets(cluster, buckets, words.frequent_words, min_count=5, max_vocab=None)
    )
    assert (frequent.counts < 5).sum() == len(buckets)
