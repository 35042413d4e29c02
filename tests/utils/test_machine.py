import math

import pytest
from threadpoolctl import threadpool_limits

import textmodels as tm
from tests.support.samples import run_python
from textmodels._ext import ISA
from textmodels._ext.common import runtime
from textmodels._utils import cgroups, threads


@pytest.mark.parametrize(
    ("groups", "files", "quota"),
    [
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "max 100000"}, 2),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "150000", "cpu/cpu.cfs_period_us": "100000"}, 1.5),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
    ],
)
def test_container_quotas(tmp_path, groups, files, quota):
    for name, text in {
        "proc/self/cgroup": groups,
        **{f"sys/fs/cgroup/{k}": v for k, v in files.items()},
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroups.cpu_quota(tmp_path) == quota


@pytest.mark.skipif(not runtime.OPENMP, reason="built without OpenMP")
def test_the_argument_beats_a_limit_which_beats_detection():
    with threadpool_limits(97, "openmp"):
        assert [threads.thread_count(workers) for workers in (None, -1, 3)] == [97, 97, 3]


def test_the_variant_is_shown_and_can_be_forced(capsys):
    tm.show_config()
    assert f"kernels: {ISA}" in capsys.readouterr().out
    code = "from textmodels._ext.word2vec import sgd; print(sgd.__name__)"
    assert run_python(code, TEXTMODELS_ISA="baseline").endswith("sgd_baseline")


@pytest.mark.parametrize(
    ("groups", "mount", "files"),
    [
        (  # A nested group in a container that has no cgroup namespace.
            "3:cpu,cpuacct:/docker/abc/job",
            "/docker/abc /sys/fs/cgroup/cpu,cpuacct ro master:7 - cgroup cgroup rw,cpu,cpuacct",
            {
                "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us": "300000",
                "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us": "100000",
            },
        ),
        ("0::/a", r"/ /mnt/my\040groups rw - cgroup2 none rw", {"mnt/my groups/a/cpu.max": "3000 1000"}),
    ],
)
def test_cgroup_directory_comes_from_mountinfo(tmp_path, groups, mount, files):
    mountinfo = f"30 1 0:2 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n31 1 0:3 {mount}\n"
    for name, text in {"proc/self/cgroup": groups, "proc/self/mountinfo": mountinfo, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroups.cpu_quota(tmp_path) == 3
