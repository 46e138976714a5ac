PYTHON ?= python3
CORPUS ?= sample
VENV ?= .venv
BIN := $(VENV)/bin
# Without cached bytecode, each process that a test starts would compile all that it imports.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

# A folder of outside data beside the checkout saves downloads.
SHARED := $(abspath ../shared)
ifneq ($(wildcard ../shared),)
export HARNESS_MIRROR ?= $(SHARED)/mirror
export TIKTOKEN_CACHE_DIR ?= $(SHARED)/tiktoken
export RECORDED ?= $(SHARED)/recorded
export MINIMIND ?= $(SHARED)/tokenizers/minimind
endif

.PHONY: compare test test-all lint stub reports check-reports screenshot bench

compare: $(VENV)/installed
	@$(BIN)/harness compare --corpus "$(CORPUS)"

test: $(VENV)/installed
	$(PYTEST) -m 'not slow'

test-all: $(VENV)/installed
	$(PYTEST)

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --strict harness adapters tools
	$(BIN)/python tools/stub.py --check

stub: $(VENV)/installed
	$(BIN)/python tools/stub.py

reports: $(VENV)/installed
	$(BIN)/python tools/schema.py
	$(BIN)/python -m tools.reports $(ONLY)

check-reports: $(VENV)/installed
	$(BIN)/python tools/schema.py --check
	$(BIN)/python -m tools.reports --check $(ONLY)

screenshot: $(VENV)/installed
	$(BIN)/python -m tools.screenshot

bench: $(VENV)/installed
	$(INSTALL) --editable '.[bench]'
	$(BIN)/python -m tests.benchmarks $(ONLY) $(if $(REPEATS),--repeats $(REPEATS))

$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable '.[dev]'
	$(INSTALL) --no-deps dashscope
	$(INSTALL) --no-deps --ignore-requires-python ctok
	@touch $@
