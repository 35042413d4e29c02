#!/usr/bin/env bash
# Installs from the sdist in dist/ and from this repository's git URL, as pip would for a user, and tries both.
source "$(dirname "$0")/common.sh" sources
scratch=$(mktemp --directory)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
for source in "$root"/dist/*.tar.gz "git+file://$root"; do
    python -m venv --clear environment
    environment/bin/pip install --quiet --no-cache-dir "$source"
    environment/bin/python "$root/wheels/check_installation.py" --unbundled
    environment/bin/textmodels demo | grep Trained
done
