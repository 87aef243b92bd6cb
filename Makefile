PYTHON ?= python3
BIN := .venv/bin
SOURCES := setup.py pyproject.toml $(wildcard src/nncore/*/*.h $(addprefix python/nncontrol/binding/*.,pyx pxi pxd))

.PHONY: demo test lint test-slow bench clean

demo: .venv/.installed
	$(BIN)/nncontrol demo --plot demo.png

test: .venv/.installed
	$(BIN)/pytest -q -n auto -m "not slow"

lint: .venv/.ci
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run -Werror $(wildcard src/nncore/*/*.h)
	$(BIN)/mypy

test-slow: .venv/.ci
	$(BIN)/pytest -q -n auto -m slow

bench: .venv/.bench
	$(BIN)/python -m benchmarks.speed

clean:
	rm -rf .venv build python/*.egg-info python/nncontrol/binding/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: $(SOURCES) | $(BIN)/python
	$(BIN)/python -m pip install -q "pip>=25.1"
	$(BIN)/python -m pip install -q -e ".[all]" --group test
	touch $@

.venv/.ci .venv/.bench: .venv/.%: .venv/.installed
	$(BIN)/python -m pip install -q --group $*
	touch $@
