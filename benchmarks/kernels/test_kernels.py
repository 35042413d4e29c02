"""The speed of each kernel: `make bench`. The test suite runs each job once, untimed."""

import pytest

from benchmarks.kernels.jobs import JOBS
from textmodels._ext import ISA
from textmodels._utils.threads import thread_count


@pytest.mark.slow
@pytest.mark.parametrize("name", JOBS)
@pytest.mark.filterwarnings("ignore::textmodels.ConvergenceWarning")
def test_speed(benchmark, name, request):
    job = JOBS[name]()
    request.addfinalizer(job.close)
    assert job.is_right(benchmark(job.run))
    benchmark.extra_info.update(isa=ISA, threads=thread_count())
    if benchmark.stats:
        benchmark.extra_info["items_per_second"] = job.items / benchmark.stats["median"]
