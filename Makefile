PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PROMPTFOO := tests/tools/node_modules/.bin/promptfoo

.PHONY: demo test test-all test-heavy lint bench models reader

demo: $(VENV)/.base
	$(BIN)/tutorlens audit examples/lessons.jsonl

test: lint
	$(BIN)/pytest -m "not heavy" --numprocesses 2 --dist worksteal

test-all: test test-heavy

# Needs Chromium, LibreOffice, npm and Ollama on the PATH, and fetches three small models from the Hugging Face Hub.
test-heavy: $(VENV)/.heavy $(PROMPTFOO)
	$(BIN)/pytest -m heavy

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.heavy
	for name in speed training service load cluster; do $(BIN)/python benchmarks/$$name.py || exit; done

# The graders read its output, so `make models` follows it.
reader: $(VENV)/.dev
	$(BIN)/python -m tools.train_reader

models: $(VENV)/.dev
	for name in fast accurate; do \
	  $(BIN)/tutorlens train mrbench --recipe $$name --measure -o src/tutorlens/bundled/$$name || exit; done
	$(BIN)/python tests/graders/test_golden.py

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.base requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable ".[finetune,judge,serve]"
	touch $@

$(VENV)/.heavy: $(VENV)/.dev requirements-heavy.txt
	$(BIN)/pip install --quiet --requirement requirements-heavy.txt --editable ".[ray]"
	touch $@

$(PROMPTFOO): tests/tools/package.json
	cd tests/tools && npm install --no-audit --no-fund --no-package-lock --loglevel=error
	touch $@
