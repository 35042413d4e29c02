"""The limits that a container puts on this process, from Linux's control groups."""

import math
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """The tightest control-group quota, in CPUs; infinite without one."""
    quota = math.inf
    for group in _find_control_groups(root, "cpu"):
        limit = _numbers(group, "cpu.max") or _numbers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(limit) == 2:
            quota = min(quota, limit[0] / limit[1])
    return quota


@cache
def memory_quotas(root: Path) -> list[int]:
    groups = _find_control_groups(root, "memory")
    return [limit for group in groups for limit in _numbers(group, "memory.max", "memory.limit_in_bytes")]


def _find_control_groups(root: Path, controller: str) -> Iterator[Path]:
    """Yield the directories of this process's control group and its visible ancestors, in v1 and v2."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        v1_controller, group = controller if controllers else "", PurePosixPath(name)
        mounts = list(_find_mounts(root, v1_controller)) or [("/", f"/sys/fs/cgroup/{v1_controller}")]
        for mount_root, mount_point in mounts:
            # A container without a cgroup namespace sees the host's group names, and mounts only its subtree.
            if group.is_relative_to(mount_root):
                relative_path = group.relative_to(mount_root)
                for level in relative_path, *relative_path.parents:
                    yield root / mount_point.lstrip("/") / level


def _find_mounts(root: Path, v1_controller: str) -> Iterator[tuple[str, str]]:
    """Yield the root and the mount point of each mount of that controller, or of cgroup v2 if it is ""."""
    for line in _read(root / "proc/self/mountinfo").splitlines():  # See proc_pid_mountinfo(5).
        mount, _, file_system = line.partition(" - ")
        file_system_type, options = file_system.partition(" ")[0], file_system.rpartition(" ")[2]
        is_v1_match = file_system_type == "cgroup" and v1_controller in options.split(",")
        if is_v1_match if v1_controller else file_system_type == "cgroup2":
            mount_root, mount_point = map(_unescape_octal, mount.split(" ")[3:5])
            yield mount_root, mount_point


def _unescape_octal(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)


def _numbers(directory: Path, *names: str) -> list[int]:
    """The positive integers in these files. "max" and -1 mean no limit."""
    words = [word for name in names for word in _read(directory / name).split()]
    return [int(word) for word in words if word.isdigit() and int(word) > 0]


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
