# Builds the wheel from an installed gboost, and tries it in virtual environments under $(OUT).
OUT ?= $(abspath ../../target/cbindings/python)
# The package needs Python 3.11, but scikit-learn 1.10, whose tests we run, needs 3.12.
is_recent = $(1) -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 12))'
PYTHON ?= $(shell for python in python3 python3.12 python3.13 python3.14; do \
  $(call is_recent,$$python) 2> /dev/null && echo $$python && break; done)
BIN := $(OUT)/env/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
export PYTHONDONTWRITEBYTECODE := 1

.PHONY: example test lint probe wheel installed

example: installed $(OUT)/env/has-examples
	cd $(OUT) && $(BIN)/python $(CURDIR)/examples/iris.py

test: installed $(OUT)/env/has-test
	$(BIN)/python -m pytest --quiet -rs --basetemp=$(OUT)/pytest

lint: installed $(OUT)/env/has-lint
	$(BIN)/python -m ruff check --no-cache
	$(BIN)/python -m ruff format --check --no-cache
	$(BIN)/python -m mypy --cache-dir=$(OUT)/mypy src examples hatch_build.py

probe:
	$(call is_recent,$(or $(PYTHON),false))

wheel: | $(BIN)/python
	rm -rf $(OUT)/dist
	$(PIP) wheel --no-deps --wheel-dir $(OUT)/dist .

# The first line brings the dependencies; pip would keep an older build of the same version.
installed: wheel
	$(PIP) install $(OUT)/dist/*.whl
	$(PIP) install --no-deps --force-reinstall $(OUT)/dist/*.whl

$(OUT)/env/has-%: pyproject.toml | $(BIN)/python
	$(PIP) install 'pip>=25.1'
	$(PIP) install --group $*
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(OUT)/env
