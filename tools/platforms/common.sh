# What the scripts for other platforms share. Each sources this with its name, and works in build/NAME.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$root/build/$1
export PATH=$root/.venv/bin:$PATH TEXTMODELS_OPENMP=1 TEXTMODELS_DATA=${TEXTMODELS_DATA:-$root/../shared/data}
unset PYTHONPATH
mkdir -p "$work" "$root/dist"
cd "$work"

debian() { # PACKAGE...
    dpkg --status "$@" >/dev/null 2>&1 && return
    apt-get update -qq
    apt-get install -qq --no-install-recommends "$@" >/dev/null
}

conda_forge() { # FOLDER PLATFORM PACKAGE...
    command -v micromamba >/dev/null || { echo "This needs micromamba." >&2 && exit 2; }
    [[ -d $1/conda-meta ]] || micromamba create --yes --quiet --prefix "$work/$1" --channel conda-forge \
        --platform "$2" "${@:3}" >/dev/null
}

cross_build() { # PLATFORM. The compiler is in the environment, and the wheel goes to raw/.
    rm -rf raw "$root/build/lib.$1-"*/textmodels/{*.py,[a-z]*/,_utils}
    (cd "$root" && _PYTHON_HOST_PLATFORM=$1 python -m build --quiet --wheel --no-isolation --outdir "$work/raw")
}

checkout_with() { # WHEEL. Makes checkout/, a copy of the tests with the wheel's package.
    rm -rf checkout && mkdir checkout
    git -C "$root" ls-files --cached --others --exclude-standard |
        tar --create --directory "$root" --ignore-failed-read --files-from - | tar --extract --directory checkout
    python -m zipfile --extract "$1" checkout
}

read_requirements() { # GROUP... Prints those of pyproject.toml, one per line. A group is "required" or an extra.
    python - "$root/pyproject.toml" "$@" <<'END'
import sys, tomllib
project = tomllib.load(open(sys.argv[1], "rb"))["project"]
groups = {"required": project["dependencies"], **project["optional-dependencies"]}
print(*(requirement for name in sys.argv[2:] for requirement in groups[name]), sep="\n")
END
}
