PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
SLOW_TESTS := $(addprefix tests/,commands conformance faults loader termwright_driver) \
	$(addprefix tests/docs/,test_manual.py test_other_runners.py test_tutorial.py) \
	$(addprefix tests/testing/,generate/exploring live plugin actions/test_output_ends.py \
	query/test_readable_text.py session/test_glib.py steps/test_adversary.py)
STRICT_TESTS := tests/probes tests/testing/query tests/testing/protocol examples
PORTABLE_TESTS := $(addprefix tests/testing/,actions cells live process secrets session steps terminal trace) examples
OTHER_TESTS := tests/apps tests/browser tests/certify/test_certify.py
MIXED_PROMPTS := tests/testing/actions/test_output.py::test_every_kind_of_question
QUICK_TESTS := $(addprefix --ignore=,$(SLOW_TESTS) $(OTHER_TESTS))
ACTIONLINT ?= $(shell command -v actionlint || echo .cache/actionlint/bin/actionlint)

# One cache for the checkout, so that these targets leave the user's own alone.
export TWINSTRUMENT_CACHE_DIR ?= $(CURDIR)/.cache/twinstrument

.PHONY: test-portable test-strict test-slow reference soak setup dist demo test coverage lint matrix matrix-all registry apps bench test-browser test-certify

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraints constraints.txt --group dev --editable '.[testing,mcp]'
	touch $@

demo: setup
	$(BIN)/twinstrument build --framework urwid --framework prompt_toolkit
	$(BIN)/twinstrument inspect examples/urwid/order.py
	$(BIN)/twinstrument inspect examples/prompt_toolkit/order.py

test: setup
	$(BIN)/twinstrument build
	$(BIN)/pytest -n auto --dist worksteal $(QUICK_TESTS) $(ARGS)
	$(if $(ARGS),,$(BIN)/pytest -q examples --terminal-warm)

test-slow: setup
	$(BIN)/pytest -n auto --dist worksteal $(SLOW_TESTS) $(ARGS)

# Users' tests trust our probe's trees. This pass has the driver validate each one.
test-strict: setup
	TWINSTRUMENT_STRICT=1 $(BIN)/pytest -n auto --dist worksteal $(STRICT_TESTS) $(ARGS)

# Without /proc, with the macOS branches on, as an ordinary user. Quiet periods leave the cores idle.
test-portable: setup
	$(BIN)/python -m tools.portable -n 4 --dist worksteal $(or $(ARGS),$(PORTABLE_TESTS) --ignore=tests/testing/steps/test_adversary.py)

# Every Python process below reads the settings as it starts. A failed test still gets its report.
coverage: export TWINSTRUMENT_COVERAGE_DIR := $(CURDIR)/.cache/coverage
coverage: export COVERAGE_RCFILE := $(CURDIR)/tools/coverage.toml
coverage: setup
	rm -rf "$$TWINSTRUMENT_COVERAGE_DIR"
	-env -u COVERAGE_RCFILE COVERAGE_PROCESS_START="$$COVERAGE_RCFILE" \
		$(BIN)/pytest $(or $(ARGS),-n auto $(addprefix --ignore=,$(OTHER_TESTS)))
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage html --quiet
	$(BIN)/coverage report

lint: setup $(ACTIONLINT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(ACTIONLINT)

# actionlint is no Python package. Without one on PATH, take conda-forge's or build the makers' own.
.cache/actionlint/bin/actionlint:
	@if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(CURDIR)/.cache/actionlint --channel conda-forge actionlint; \
	elif command -v go >/dev/null; then \
		GOBIN=$(CURDIR)/$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12; \
	else \
		echo "make lint needs actionlint on PATH, or micromamba or go to install it" >&2; exit 1; \
	fi

matrix: setup
	$(BIN)/python -m tools.matrix $(ARGS)

matrix-all: setup
	$(BIN)/python -m tools.matrix --all $(ARGS)

reference: setup
	$(BIN)/python -m tools.reference

registry: setup
	$(BIN)/python -m tools.registry

apps: setup
	$(BIN)/pytest -n auto tests/apps $(MIXED_PROMPTS) $(ARGS)
	$(BIN)/pytest -n auto tests/apps --terminal-warm $(ARGS)

soak: setup
	$(BIN)/python -m tools.soak $(ARGS)

bench: setup
	$(BIN)/python -m tools.benchmarks $(ARGS)

test-browser: setup
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt --group browser
	$(BIN)/pytest tests/browser $(ARGS)

test-certify: setup
	$(BIN)/pytest -n auto tests/certify/test_certify.py $(ARGS)

# The wheel is tried outside the checkout, whose own targets would stand in for any that it lacks.
dist: setup
	rm -rf dist
	$(BIN)/uv build --quiet
	$(BIN)/uv tool run --quiet --constraints constraints.txt twine check --strict dist/*
	trial=$$(mktemp -d) && trap 'rm -rf "$$trial"' EXIT && \
	$(BIN)/uv venv --quiet --no-project --python $(BIN)/python "$$trial/venv" && \
	$(BIN)/uv pip install --quiet --python "$$trial/venv" --constraints constraints.txt \
		"$$(echo dist/*.whl)[testing]" urwid prompt_toolkit && \
	cp -R examples "$$trial" && cd "$$trial" && \
	venv/bin/twinstrument doctor && venv/bin/pytest -q examples
