import json
import os

import pytest
from distributed import Client, LocalCluster

from tests.support.clusters import ON_LOOPBACK
from tests.support.samples import labels_of, planted_text
from textmodels.distributed import input_splits

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # No S3 client, here or on a worker, looks for other keys.


@pytest.fixture(scope="module")
def client():
    """Three worker processes on loopback. One that dies is started again."""
    with LocalCluster(n_workers=3, **ON_LOOPBACK) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def small_pieces(client):
    """So that even these files are cut up."""

    def smallest(size):
        from textmodels.distributed import input_splits

        input_splits._SMALLEST = size

    client.run(smallest, 1)
    yield
    client.run(smallest, input_splits._SMALLEST)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Planted text with rare words and blank documents, as lines and as records."""
    folder, texts = tmp_path_factory.mktemp("cluster"), planted_text(1500)
    labels = labels_of(texts)
    texts = [f"{text} rare{i % 400} é{i % 7}" if i % 50 else "" for i, text in enumerate(texts)]
    (folder / "text.txt").write_text("\n".join(texts) + "\n\n", "utf-8")
    records = (json.dumps({"text": text, "label": label}) for text, label in zip(texts, labels, strict=True))
    (folder / "posts.jsonl").write_text("\n".join(records))
    return folder
