# Every target installs what it needs into .venv first.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PYTEST = -m pytest -q -n 2

.PHONY: demo test test-slow test-oldest lint

demo: $(VENV)/.has-test
	$(BIN)/oofkit demo

test: $(VENV)/.has-test
	$(BIN)/python $(PYTEST) -m "not slow"

# Servers, clusters, notebooks, a browser (Chromium, if it is on the PATH) and the extras.
test-slow: $(VENV)/.has-dev
	$(BIN)/python $(PYTEST) -m slow

test-oldest: $(VENV)/.has-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)-oldest
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(VENV)-oldest --resolution lowest-direct -e ".[test]"
	$(subst $(VENV),$(VENV)-oldest,$(BIN))/python $(PYTEST) -m "not slow"

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.has-%: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -e ".[$*]"
	touch $@
