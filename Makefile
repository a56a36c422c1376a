# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/has-kodkod
	$(BIN)/kodkod demo

test: .venv/has-test
	$(BIN)/pytest -n auto

# mypy takes a package's name from its folder, so it reads the source through a link.
lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/link && ln -sfn "$(CURDIR)" .venv/link/kodkod
	cd .venv/link && ../bin/mypy --config-file kodkod/pyproject.toml kodkod

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-kodkod: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
