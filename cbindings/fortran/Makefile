# Builds the Fortran example against an installed gboost.
OUT ?= build
ifeq ($(origin FC),default)
FC := gfortran
endif
FFLAGS ?= -O2

.PHONY: example test lint probe

example test:
	mkdir -p $(OUT)
	cd $(OUT) && $(FC) $(FFLAGS) "$(CURDIR)/example.f90" -o example $$(pkg-config --libs gboost)
	$(OUT)/example

lint:
	mkdir -p $(OUT)
	$(FC) -std=f2018 -Wall -Wextra -pedantic -Werror -fsyntax-only -J$(OUT) example.f90

probe:
	command -v pkg-config && command -v $(firstword $(FC))
