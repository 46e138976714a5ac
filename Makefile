PYTHON ?= python3
CORPUS ?= sample
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

# A folder of outside data beside the checkout saves downloads.
SHARED := $(abspath ../shared)
ifneq ($(wildcard ../shared),)
export HARNESS_MIRROR ?= $(SHARED)/mirror
export TIKTOKEN_CACHE_DIR ?= $(SHARED)/tiktoken
export MINIMIND ?= $(SHARED)/tokenizers/minimind
endif

.PHONY: compare test lint reports check-reports bench

compare: .venv/installed
	@$(BIN)/harness compare --corpus "$(CORPUS)"

test: .venv/installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --strict harness adapters tools

reports: .venv/installed
	$(BIN)/python tools/schema.py
	$(BIN)/python tools/reports.py $(ONLY)

check-reports: .venv/installed
	$(BIN)/python tools/schema.py --check
	$(BIN)/python tools/reports.py --check $(ONLY)

bench: .venv/installed
	$(INSTALL) --editable '.[bench]'
	$(BIN)/python -m tests.benchmarks $(ONLY) $(if $(REPEATS),--repeats $(REPEATS))

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[dev]'
	$(INSTALL) --no-deps dashscope
	@touch $@
