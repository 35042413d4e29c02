#!/usr/bin/env bash
# Cross-compiles a wheel for 64-bit ARM Linux, and runs it and the tests of kernels, models and threads in qemu.
# Given arguments, it runs only those tests.
#
#     tools/platforms/arm.sh [PYTEST ARGUMENTS...]
source "$(dirname "$0")/common.sh" arm
debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
CONDA_OVERRIDE_GLIBC=2.36 conda_forge python linux-aarch64 python=3.12 libstdcxx

gcc=aarch64-linux-gnu-gcc
CC=$gcc LDSHARED="$gcc -shared" CFLAGS="-DNDEBUG -I$work/python/include/python3.12" cross_build linux-aarch64
wheel=$(echo "$work"/raw/*.whl)
read_requirements test | grep -v pyAgrum >requirements.txt
uv pip install --quiet --target python/lib/python3.12/site-packages --python-version 3.12 \
    --python-platform aarch64-manylinux_2_28 --only-binary :all: --reinstall-package textmodels "textmodels[text] @ $wheel" \
    --requirements requirements.txt

# Python takes this script for itself, so its child processes are emulated too.
cat >python/bin/emulated <<END
#!/bin/sh
exec qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu -0 "\$0" "$work/python/bin/python3.12" "\$@"
END
chmod +x python/bin/emulated
python=$work/python/bin/emulated
if ((!$#)); then
    "$python" -m textmodels demo
    "$python" "$root/wheels/check_installation.py" --exchange "$root/build/exchange" --unbundled
fi
checkout_with "$wheel"
cd checkout
# Floating point is some 300 times slower here, so these are the tests that train little.
(($#)) || set -- tests/ext tests/bayes/test_{questions,search}.py tests/graphs/test_walks.py tests/documents/test_search.py \
    tests/backward_compatibility/test_saved.py tests/embeddings/test_word2vec.py::test_one_long_line_is_shared_among_threads \
    -k "not (exact_posterior or test_simd or checkpoint or bnlearn)"
"$python" -m pytest --numprocesses 2 --dist worksteal --may-lack pyagrum,fasttext,faiss "$@"
