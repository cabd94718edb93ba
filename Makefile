PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
ARGS ?= --models all --dataset synthetic

.PHONY: run test lint install leaderboards

run: install  ## The main job. Pass other options with ARGS='...'
	$(BIN)/wqbench run $(ARGS)

test: install
	$(BIN)/pytest --numprocesses 3 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

leaderboards: install
	$(BIN)/wqbench leaderboards

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,cluster]'
	touch $@
