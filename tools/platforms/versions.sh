#!/usr/bin/env bash
# Runs the tests on the wheel of `make release-wheel` with every extra that installs: on the newest Python and
# libraries, or on the oldest that we declare.
#
#     tools/platforms/versions.sh newest|oldest [PYTEST ARGUMENTS...]
source "$(dirname "$0")/common.sh" "${1:?give newest or oldest}"
wheel=$(echo "$root"/dist/*manylinux_2_28*.whl)
install() { uv pip install --quiet --python python/bin/python --only-binary :all: "$@"; }
read_requirements required text tables stats plot dask >declared.txt
mapfile -t test_libraries < <(read_requirements test test-native)
mapfile -t test_servers < <(read_requirements test-servers)
if [[ $1 == newest ]]; then
    conda_forge python linux-64 python
    install --reinstall-package textmodels "textmodels[plot] @ $wheel"
    mapfile -t optional <declared.txt
else
    conda_forge python linux-64 python=3.11
    install --reinstall-package textmodels --resolution lowest-direct --requirements declared.txt "$wheel"
    uv pip freeze --quiet --python python/bin/python |
        grep -iE "^($(sed 's/[>;].*//' declared.txt | paste -s -d '|'))==" | tee bounds.txt | xargs
    export UV_CONSTRAINT=$work/bounds.txt
fi
python/bin/python "$root/wheels/check_installation.py"
for library in "${optional[@]}" "${test_libraries[@]}"; do
    install "$library" 2>/dev/null || echo "$library has no wheel that fits."
done
# Together, since moto and s3fs must agree on botocore. pyftpdlib is plain Python, and has no wheel.
install --no-binary pyftpdlib "${test_servers[@]}" 2>/dev/null || echo "The test servers do not install."
checkout_with "$wheel"
cd checkout
shift
../python/bin/python -m pytest --numprocesses 2 --dist worksteal \
    --may-lack Stemmer,gensim,pyLDAvis,pyagrum,faiss,fasttext,moto,pyftpdlib "${@:-tests}"
