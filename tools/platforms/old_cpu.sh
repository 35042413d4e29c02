#!/usr/bin/env bash
# Tries the wheel in dist/ on an emulated x86-64 CPU of 2008, without AVX. This needs qemu-user.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp --directory)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
"$root/.venv/bin/uv" venv --quiet --python "$root/.venv/bin/python" environment
"$root/.venv/bin/uv" pip install --quiet --python environment "$root"/dist/*.whl
qemu-x86_64 -cpu Nehalem environment/bin/python "$root/wheels/check_installation.py" baseline
