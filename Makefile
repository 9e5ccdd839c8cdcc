PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Many tests wait for a camera or a server, so more workers than cores still pay.
WORKERS ?= 4

.PHONY: demo cluster-demo test test-long lint generate bench pin

demo: $(VENV)/.demo
	$(BIN)/eigenwatch demo $(ARGS)

cluster-demo: $(VENV)/.dev
	$(BIN)/python -m tests.support.cluster.demo $(ARGS)

test: lint
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n $(WORKERS) -m "not long" $(ARGS)

test-long: $(VENV)/.dev
	$(BIN)/pytest -m long $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: $(VENV)/.dev
	$(BIN)/python -m tools.generate

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

# Needs uv.
pin:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--output-file constraints.txt $(ARGS) pyproject.toml

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Eigenwatch needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo $(VENV)/.dev: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@
