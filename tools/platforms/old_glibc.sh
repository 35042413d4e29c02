#!/usr/bin/env bash
# Runs the wheel of `make release-wheel` on glibc 2.28, from the sysroot of the compiler that built it.
source "$(dirname "$0")/common.sh" manylinux
conda_forge python linux-64 python=3.11

rm -rf site
uv pip install --quiet --target site/site-packages --python-version 3.11 --python-platform x86_64-manylinux_2_28 \
    --only-binary :all: "$root"/dist/*manylinux_2_28*.whl
old=$work/compiler/x86_64-conda-linux-gnu/sysroot/lib64
old_python() {
    PYTHONPATH=site/site-packages "$old/ld-linux-x86-64.so.2" --library-path "$old:$work/python/lib:$work/compiler/lib" \
        python/bin/python3.11 "$@"
}
old_python -c "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
old_python "$root/wheels/check_installation.py" --exchange "$root/build/exchange"
