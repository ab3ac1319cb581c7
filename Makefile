PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
ACTIONLINT ?= $(shell command -v actionlint || echo .cache/actionlint/bin/actionlint)

# One cache for the checkout, so that these targets leave the user's own alone.
export TWINSTRUMENT_CACHE_DIR ?= $(CURDIR)/.cache/twinstrument

.PHONY: setup demo test lint matrix matrix-all registry apps bench test-browser

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraints constraints.txt --group dev --editable '.[testing]'
	touch $@

demo: setup
	$(BIN)/twinstrument build --framework urwid --framework prompt_toolkit
	$(BIN)/twinstrument inspect examples/urwid/order.py
	$(BIN)/twinstrument inspect examples/prompt_toolkit/order.py

test: setup
	$(BIN)/twinstrument build
	$(BIN)/pytest -n auto --ignore tests/apps --ignore tests/browser $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

apps: setup
	$(BIN)/pytest -n auto tests/apps $(ARGS)

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

test-browser: setup
	$(BIN)/pytest tests/browser $(ARGS)
