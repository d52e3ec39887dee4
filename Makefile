# `make demo`, `make test` and `make test-builds` work on a fresh clone: each sets up .venv with what it needs.

SHELL := bash
PYTHON ?= python3
BIN := .venv/bin
PICTURES := build/demo
KMEANS := examples/kmeans_colours.py
PYTEST := $(BIN)/pytest -n auto --dist worksteal
TESTING := .venv/installed-test .venv/liger .venv/oracles/installed
ON_AMD := compiler engine primitives triton_language triton_launch triton_examples
ON_AMD += torch_door/test_attention.py torch_door/test_convolution_kernels.py
CUDA = $(shell $(PYTHON) -c 'import ctypes; ctypes.CDLL("libcuda.so.1"); print(",cuda")' 2>/dev/null)

.PHONY: demo test test-builds soak

demo: export TIMEFORMAT := took %2R s
demo: .venv/installed-demo
	@mkdir -p $(PICTURES)
	@echo; echo "python $(KMEANS)"
	@time $(BIN)/python $(KMEANS) -o $(PICTURES)/python.png
	@echo; echo "frit run $(KMEANS)"
	@time $(BIN)/frit run $(KMEANS) -o $(PICTURES)/frit.png
	@cmp $(PICTURES)/python.png $(PICTURES)/frit.png
	@echo; echo "$(PICTURES)/python.png and $(PICTURES)/frit.png are the same, byte for byte."

test: $(TESTING)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q src  # for the many child processes, even where Python writes no bytecode itself
	$(PYTEST) -m "not slow"

# Packages, cross-compiles and whatever else takes long, then the kernel and array suites on a simulated AMD card.
test-builds: $(TESTING)
	$(PYTEST) -m slow
	FRIT_DEVICE=sim:gfx942 $(PYTEST) -m "not slow" $(addprefix tests/,$(ON_AMD))

# Outside CI. It resumes from build/soak/; SOAK=--help lists its options.
soak: $(TESTING)
	PYTHONPATH=tests $(BIN)/python -m soak $(SOAK)

# The stem is the name of an extra in pyproject.toml.
.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*$(CUDA)]'
	@touch $@

# Only its kernels are tested. The `test` extra has all that they need.
.venv/liger: Makefile | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps liger-kernel==0.8.7
	@touch $@

# Out of site-packages, where it would change what `frit run` redirects.
.venv/oracles/installed: Makefile | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --upgrade --target $(@D) torchvision==0.29.1
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
