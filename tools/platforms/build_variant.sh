#!/usr/bin/env bash
# Builds a copy of the checkout another way, and runs the tests there.
#
#     tools/platforms/build_variant.sh clang|no-openmp|checked [PYTEST ARGUMENTS...]
set -euo pipefail
cd "$(dirname "$0")/../.."
variant=${1:?give clang, no-openmp or checked}
shift
python=$PWD/.venv/bin/python
export TEXTMODELS_DATA=${TEXTMODELS_DATA:-$PWD/../shared/data}
running=()
case $variant in
clang) export CC=clang LDSHARED="clang -shared" TEXTMODELS_OPENMP=1 ;;
no-openmp) export TEXTMODELS_OPENMP=0 ;;
checked)
    export TEXTMODELS_CHECKED=1
    # Python is not built with the sanitizer, so that is loaded first, with the libraries that it wraps.
    running=("LD_PRELOAD=$(gcc -print-file-name=libasan.so):libstdc++.so.6:libcrypt.so.1")
    running+=(PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1)
    ;;
*) echo "unknown variant: $variant" >&2 && exit 2 ;;
esac

mkdir -p "build/$variant"
git ls-files --cached --others --exclude-standard | tar --create --ignore-failed-read --files-from - |
    tar --extract --directory "build/$variant"
cd "build/$variant"
export PYTHONPATH=$PWD
"$python" setup.py --quiet build_ext --inplace >/dev/null
env "${running[@]}" "$python" -c "import textmodels; textmodels.show_config()"
env "${running[@]}" "$python" -m pytest --numprocesses 2 --dist worksteal --capture=sys "$@"
