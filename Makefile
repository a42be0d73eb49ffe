# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: example test lint benchmark

example: .venv/installed
	$(BIN)/softmeans cluster --example wine --out wine-clusters

test: lint
	$(BIN)/pytest -q -n 2 --dist worksteal

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-benchmark
	unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE OPENBLAS_NUM_THREADS; \
	for name in $(or $(ONLY),fcm kmeans groups table); do $(BIN)/python benchmarks/$$name.py || exit; done

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-test: .venv/installed
	$(INSTALL) --editable ".[all]" --group test
	touch $@

.venv/installed-benchmark: .venv/installed-test
	$(INSTALL) --group benchmark
	$(INSTALL) --no-deps fuzzy-c-means==2.3.1 antspyx==0.6.3 scenedetect
	touch $@
