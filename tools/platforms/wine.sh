#!/usr/bin/env bash
# Cross-compiles a Windows wheel with MinGW, and runs it and the tests on Windows Python under Wine.
# Given arguments, it runs only those tests.
#
#     tools/platforms/wine.sh [PYTEST ARGUMENTS...]
source "$(dirname "$0")/common.sh" wine
debian wine wine64 gcc-mingw-w64-x86-64-posix
conda_forge python win-64 python=3.11
export WINEPREFIX=$work/prefix WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=;ucrtbase=n,b" LANG=C.UTF-8
trap 'wineserver --kill || true' EXIT # only that of this prefix
[[ -d prefix ]] || wine winecfg -v win10

gcc=x86_64-w64-mingw32-gcc-posix
printf '[build_ext]\nlibraries=python3\nlibrary_dirs=%s\n' "$work/python/libs" >link.cfg
CC=$gcc LDSHARED="$gcc -shared" CFLAGS="-DMS_WIN64 -DNDEBUG -I$work/python/include" \
    DIST_EXTRA_CONFIG=$work/link.cfg cross_build win-amd64
runtime=$(dirname "$($gcc -print-file-name=libgomp-1.dll)"):$(dirname "$($gcc -print-file-name=libwinpthread-1.dll)")
uv tool run --quiet delvewheel repair --add-path "$runtime" --wheel-dir "$root/dist" raw/*.whl >/dev/null
wheel=$root/dist/$(basename raw/*.whl)

# Libraries written in Rust, such as safetensors and Polars, draw random bytes by a function that Wine 8 lacks.
$gcc -shared -x c -o python/bcryptprimitives.dll - <<END
unsigned char SystemFunction036(void *, unsigned long);
int ProcessPrng(void *bytes, unsigned long long size) { return SystemFunction036(bytes, size); }
END
uv pip install --quiet --target python/Lib/site-packages --python-platform windows --python-version 3.11 \
    --only-binary :all: --reinstall-package textmodels "textmodels[text,tables,stats,plot,dask,test] @ $wheel" \
    pytest-timeout
windows_python() { # It can only write to a pipe.
    wine "$work/python/python.exe" "$@" </dev/null 2>&1 | cat
}
if ((!$#)); then
    windows_python -m textmodels demo
    windows_python "$root/wheels/check_installation.py" --exchange "$root/build/exchange"
fi
checkout_with "$wheel"
cd checkout
# Under Wine each parallel region waits for Wine's server. So more workers pay, and the tests of very many
# regions are left out, as are the cluster's.
slow="exact_posterior or planted_topics_and_priors or nothing_global or real_networks_equal or cluster"
TEXTMODELS_DATA=Z:$TEXTMODELS_DATA windows_python -m pytest --numprocesses 4 --dist worksteal --timeout 200 \
    --may-lack fasttext,faiss --ignore tests/distributed -k "not ($slow)" "${@:-tests}"
