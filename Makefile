# uv is taken from PATH, or installed into .tools/ with the Python that is at hand.
PYTHON ?= python3
UV := $(shell command -v uv || echo .tools/bin/uv)
BIN := .venv/bin

.PHONY: run test lint docs install clean

run: install
	$(BIN)/evals run --collection offline

test: install
	$(BIN)/pytest -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python scripts/reference.py

# As pip does for a wheel. Where PYTHONDONTWRITEBYTECODE is set, each start would compile it again.
install: .venv/.installed
	$(BIN)/python -m compileall -q evals_pipeline

.venv/.installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --compile-bytecode --python $(PYTHON)
	touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

clean:
	rm -rf .venv .tools dist

# Slow checks and benchmarks.
-include make/*.mk
