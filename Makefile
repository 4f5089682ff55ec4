PYTHON ?= python3
UV ?= uv
BIN = .venv/bin
LOWEST ?= .venv-lowest
QUICK = tests/config tests/core tests/dedupe tests/messages tests/review/test_review.py tests/test_structure.py
# These reach the libraries that the quick tests do not.
LIBRARIES = tests/cli/test_bad_input.py tests/mcp/test_mcp.py tests/web/test_page.py tests/languages/python/test_newer_syntax.py

.PHONY: demo quick lowest test lint docs

demo: .venv/browser-installed
	$(BIN)/rebut demo

quick: .venv/dev-installed
	$(BIN)/pytest -q -n auto $(QUICK)

# With the oldest version that pyproject.toml allows of each dependency. The tests' own tools are current.
lowest:
	$(UV) venv -q --clear --python $(PYTHON) $(LOWEST)
	$(UV) pip install -q --python $(LOWEST) --resolution lowest-direct -e '.[batch,browser,types]'
	$(UV) pip install -q --python $(LOWEST) grimp hypothesis pytest
	$(LOWEST)/bin/pytest -q $(QUICK) $(LIBRARIES)

test: .venv/dev-installed
	$(BIN)/pytest -q -n auto --dist worksteal --durations 25

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python docs/generate_cli.py > docs/reference/cli.md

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
