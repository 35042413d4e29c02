# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
NETWORK := iproute2 iputils-ping nftables vde-switch vde-wirefilter
KERNELS := setup.py $(wildcard textmodels/_ext/*/*.pyx textmodels/_ext/*/*.pxd textmodels/_ext/*/*.h textmodels/include/*/*.h)

.PHONY: demo test test-fast lint bench bench-compare compare figures wheel release-wheel portable old-glibc sources versions wine arm compilers network sanitize clean

demo: .venv/built
	$(BIN)/textmodels demo

test: .venv/tools .venv/built
	$(BIN)/pytest --numprocesses 2 --dist worksteal

test-fast: .venv/tools .venv/built
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow and not data"

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint textmodels/*.pxd textmodels/_ext/*/*.pyx textmodels/_ext/*/*.pxd examples/*/*/*.pyx
	$(BIN)/mypy

bench: .venv/tools .venv/built
	$(BIN)/pytest benchmarks/kernels --benchmark-enable --benchmark-only --benchmark-max-time=3 --benchmark-autosave

bench-compare: .venv/tools .venv/built
	$(BIN)/python -m benchmarks speed-gate $(or $(REF),$(error name a commit: make $@ REF=main)) $(ARGS)

wheel: .venv/tools
	$(BIN)/python wheels/build.py $(PYTHONS)

release-wheel: .venv/tools
	$(BIN)/python wheels/build.py --release $(PYTHONS)

portable: wheel
	tools/platforms/old_cpu.sh
	tools/platforms/build_variant.sh clang
	tools/platforms/build_variant.sh no-openmp

wine arm: .venv/tools
	tools/platforms/$@.sh $(ARGS)

old-glibc: release-wheel
	tools/platforms/old_glibc.sh

sources: release-wheel
	tools/platforms/source_install.sh

versions: release-wheel
	tools/platforms/versions.sh newest $(ARGS)
	tools/platforms/versions.sh oldest $(ARGS)

compilers: .venv/tools
	dpkg --status clang libomp-dev libc6-dev-arm64-cross >/dev/null || apt-get install -qq clang libomp-dev libc6-dev-arm64-cross
	$(BIN)/python tools/platforms/compilers.py

network: .venv/tools .venv/built
	dpkg --status $(NETWORK) >/dev/null || apt-get install -qq --no-install-recommends $(NETWORK)
	$(BIN)/python -m benchmarks cluster-faults $(ARGS)

sanitize: .venv/tools
	tools/platforms/build_variant.sh checked $(ARGS)

compare figures: .venv/tools .venv/built
	$(BIN)/python -m pip install --quiet --editable ".[peers]"
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(subst compare,suite,$@) $(ARGS)

clean:
	rm -rf .venv build dist *.egg-info textmodels/_ext/*.so textmodels/_ext/*/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/built: pyproject.toml $(KERNELS) | $(BIN)/python
	@echo "Compiling the kernels (about a minute)"
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/tools: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[text,tables,stats,plot,dask,test,test-servers,test-native,dev]"
	@touch $@ .venv/built
