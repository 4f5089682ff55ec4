PYTHON ?= python3
BIN = .venv/bin
QUICK = tests/config tests/core tests/dedupe tests/messages tests/review/test_review.py tests/test_structure.py

.PHONY: demo quick test lint docs

demo: .venv/browser-installed
	$(BIN)/rebut demo

quick: .venv/dev-installed
	$(BIN)/pytest -q -n auto $(QUICK)

test: .venv/dev-installed
	$(BIN)/pytest -q -n auto --dist worksteal --durations 25

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/generate_cli.py > docs/cli.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

# Playwright has no build for some systems, and the demo does without it.
.venv/browser-installed: .venv/installed
	-$(BIN)/python -m pip install -q -e '.[browser]' && touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[dev]'
	touch $@
