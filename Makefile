PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Many tests wait for a camera or a server, so more workers than cores still pay.
WORKERS ?= 4
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin x86_64-pc-windows-msvc
QUICK := tests/cli tests/common tests/settings tests/storage tests/vision tests/test_messages.py \
	tests/pipeline/detect tests/pipeline/notify/test_webhooks.py tests/dashboard/test_server.py

.PHONY: demo cluster-demo test test-quick test-long lint platforms generate bench pin

demo: $(VENV)/.demo
	$(BIN)/eigenwatch demo $(ARGS)

cluster-demo: $(VENV)/.dev
	$(BIN)/python -m tests.support.cluster.demo $(ARGS)

test: lint
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n $(WORKERS) -m "not long" $(ARGS)

test-quick: $(VENV)/.dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n $(WORKERS) -m "not long and not cluster" $(QUICK) $(ARGS)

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

platforms: $(VENV)/.dev
	for platform in $(PLATFORMS); do for python in 3.11 3.14; do \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile --quiet --only-binary :all: --python-version $$python \
			--python-platform $$platform --constraint constraints.txt pyproject.toml >/dev/null || exit 1; \
	done; done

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
