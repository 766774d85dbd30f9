# Each target sets up what it needs in .venv. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py $(shell find csrc passes/native -name '*.[ch]' -o -name build.py)

# Compiling every dependency takes minutes, so bytecode is written as modules are first imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint clean

demo: .venv/.installed
	mkdir -p build
	$(BIN)/qvouch optimize examples/adder.qasm -o build/adder.qasm --gate-set h,x,rz,cx
	$(BIN)/qvouch audit build/adder.qvr --source examples/adder.qasm --output build/adder.qasm

test: .venv/.installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf .venv build dist

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

# uv takes a third of pip's time for these, but cannot use an index that only pip is set up for.
.venv/.installed-dev: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]' \
		|| $(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@ .venv/.installed
