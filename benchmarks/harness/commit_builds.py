"""Compiles any commit of this repository, so that benchmarks can run it beside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def git(*arguments: str) -> bytes:
    return subprocess.check_output(["git", *arguments], cwd=ROOT)


def build(commit: str) -> Path:
    """The folder in which that commit's package is compiled. It is kept for the next time."""
    tree = git("rev-parse", "--verify", f"{commit}^{{tree}}").decode().strip()
    folder = ROOT / "build/commits" / tree
    if not (folder / "built").exists():
        print(f"Building {commit}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x"], input=git("archive", tree), cwd=folder, check=True)
        command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        (folder / "built").touch()
    return folder
