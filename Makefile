# Python 3.15 must wait for a build of onnxruntime.
PYTHON_VERSION := $(file < .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin

.PHONY: demo test lint lock

demo: .venv/has-product
	$(BIN)/coregate demo

test: .venv/has-dev
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what pyproject.toml needs. UPGRADE=--upgrade takes the newest versions.
lock:
	$(PYTHON) -m venv build/lock
	build/lock/bin/pip install --quiet uv
	build/lock/bin/uv pip compile --quiet --universal --python-version $(PYTHON_VERSION) --extra dev --extra st \
		--no-header --no-annotate $(UPGRADE) --output-file requirements.lock pyproject.toml

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-product: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --constraint requirements.lock --editable .
	touch $@

.venv/has-dev: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --constraint requirements.lock --editable '.[dev]'
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[st]' \
		|| echo "With no C compiler, the tests that run the PLC's block will skip."
	touch $@ .venv/has-product
