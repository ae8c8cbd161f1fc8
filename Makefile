# Needs Python 3.11 or later. Everything is installed into .venv, at the versions in requirements.lock.
PYTHON ?= python3
BIN = .venv/bin
INSTALL = $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint requirements.lock
GROUPS = --group test --group frameworks --group lint

.PHONY: demo lab test lint bench lock

demo: .venv/installed
	$(BIN)/evalkit demo notebooks

lab: .venv/installed
	$(BIN)/jupyter lab notebooks/1-guided-tour.ipynb

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist loadfile

bench: .venv/installed-dev
	@$(BIN)/python -m tests.benchmarks $(if $(PEERS),--peers $(PEERS))

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command "make lock" \
		pyproject.toml $(GROUPS) --output-file requirements.lock

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "evalkit needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable '.[lessons]'
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) $(GROUPS)
	touch $@
