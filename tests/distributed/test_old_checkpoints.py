from functools import partial

import pytest

from tests.support.checkpoints import assert_resumes
from tests.support.examples import CHECKPOINT_TEXT, SAVED
from textmodels.distributed import fit

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("checkpoints/cluster-*.checkpoint")), ids=lambda path: path.stem
)
def test_an_old_checkpoint_resumes(client, path, tmp_path):
    assert_resumes(path, partial(fit, source=CHECKPOINT_TEXT, client=client), tmp_path)
