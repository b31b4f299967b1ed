# LightGBM and onnxruntime score our exports. Needs an installed gboost, and reuses the Python
# binding's environment under OUT.
OUT ?= $(abspath ../../target/cbindings)
BINDING := $(MAKE) -C ../../cbindings/python OUT=$(OUT)/python
PYTHON := PYTHONDONTWRITEBYTECODE=1 $(OUT)/python/env/bin/python

.PHONY: test probe

test:
	$(BINDING) installed $(OUT)/python/env/has-test
	$(PYTHON) -m pip install --quiet --disable-pip-version-check lightgbm onnx onnxruntime treelite
	$(PYTHON) -m pytest --quiet -p no:cacheprovider --basetemp=$(OUT)/exports

probe:
	$(BINDING) probe
