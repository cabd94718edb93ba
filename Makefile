PYTHON ?= python3
ARGS ?= --models all --dataset synthetic
VENV := $(if $(GPU),.venv-gpu,.venv)
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt
# pip would use one core, and compile the libraries' own tests too. Some of their files do not parse.
COMPILE := $(BIN)/python -m compileall -qq -j 0 -x /tests/ $(VENV)/lib harness plugins || true
PARALLEL := --numprocesses 3 --dist loadgroup --no-loadscope-reorder
OLDEST := .venv-oldest/bin/uv pip install --quiet --python .venv-oldest
CPU_TORCH := https://download.pytorch.org/whl/cpu

# The tests compile what they import, once. They are quicker if glibc keeps freed memory, as in workers.
unexport PYTHONDONTWRITEBYTECODE
test test-oldest: export MALLOC_MMAP_THRESHOLD_ = 268435456
test test-oldest: export MALLOC_TRIM_THRESHOLD_ = 536870912

.PHONY: run test test-oldest lint install leaderboards

run: install  ## The main job. Pass other options with ARGS='...', and GPU=1 for CUDA.
	$(BIN)/wqbench run $(ARGS)

test: $(VENV)/.developing
	$(BIN)/pytest $(PARALLEL)

# The lowest versions that pyproject.toml allows, which pip cannot ask for. The tools stay current.
test-oldest:
	$(PYTHON) -m venv --clear .venv-oldest
	.venv-oldest/bin/pip install --quiet uv
	$(OLDEST) --resolution lowest-direct --editable '.[cluster,usgs]'
	$(OLDEST) --editable '.[dev]'
	.venv-oldest/bin/pytest $(PARALLEL)

lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

leaderboards: install
	$(BIN)/wqbench leaderboards

install: $(VENV)/.installed

# On Linux the default torch brings 3 GB of CUDA libraries, so the CPU build is tried first.
$(VENV)/.created: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
ifndef GPU
	$(INSTALL) --no-deps --retries 0 --timeout 15 --index-url $(CPU_TORCH) torch \
		|| echo "The CPU build of torch is out of reach, so the default one is installed."
endif
	touch $@

$(VENV)/.installed: $(VENV)/.created
	$(INSTALL) --editable .
	$(COMPILE)
	touch $@

$(VENV)/.developing: $(VENV)/.created
	$(INSTALL) --editable '.[dev,cluster]'
	touch $@ $(VENV)/.installed
