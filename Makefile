# Each target does its own set-up: the virtual environment, the build, and the brokers.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NATIVE := $(shell find src csrc codegen -name '*.pyx' -o -name '*.pxd' -o -name '*.h' -o -path 'codegen/*.py')
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint fuzz bench chaos reference clean

demo: $(VENV)/.built
	$(BIN)/amqfast demo

test: $(VENV)/.dev
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(filter %.pyx %.pxd,$(NATIVE))
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --concise $(subst /,.,$(patsubst src/%.pyi,%,$(shell find src -name '*.pyi')))

fuzz: $(VENV)/.fuzz
	PYTHON=$(BIN)/python fuzz/run $(ARGS)

bench: $(VENV)/.bench
	$(BIN)/python -m bench $(ARGS)

chaos: $(VENV)/.dev
	$(BIN)/python -m bench.chaos $(ARGS)

reference: $(VENV)/.dev
	$(BIN)/python -m codegen.reference

clean:
	rm -rf $(VENV) build dist wheelhouse src/*.egg-info
	find src -name '*.so' -delete

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) "pip>=25.1" "setuptools>=77" "cython>=3.3"
	@echo "Compiling the extension modules, which takes about a minute."
	$(INSTALL) --no-build-isolation --editable ".[all]"
	touch $@ $(VENV)/.built

$(VENV)/.built: $(VENV)/.installed setup.py $(NATIVE)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

$(VENV)/.dev $(VENV)/.bench $(VENV)/.fuzz: $(VENV)/.%: $(VENV)/.installed | $(VENV)/.built
	$(INSTALL) --group $*
	touch $@
