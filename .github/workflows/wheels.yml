name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install "cibuildwheel>=4.4"
      - run: python -m cibuildwheel --output-dir dist # Its settings are in pyproject.toml.
      - name: The tests, on that wheel. Those that need the data sets skip.
        shell: bash
        run: |
          python -m pip install "$(echo dist/*.whl)[text,tables,stats,plot,dask,test,test-servers]"
          python -m zipfile --extract dist/*.whl .
          env -u CI python -m pytest tests --numprocesses auto --may-lack fasttext,faiss
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
