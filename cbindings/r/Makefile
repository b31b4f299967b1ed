# Builds, checks and lints the R package against an installed gboost.
OUT ?= $(CURDIR)/build
LIBRARY := $(OUT)/library
VERSION := $(shell sed -n 's/^Version: //p' gboost/DESCRIPTION)
TARBALL := gboost_$(VERSION).tar.gz
WARNINGS := -Wall -Wextra -pedantic -Werror
R_WITH_PACKAGE := R_LIBS="$(LIBRARY)$${R_LIBS:+:$$R_LIBS}" Rscript

.PHONY: example test lint probe tarball install

example: install
	cd $(OUT) && $(R_WITH_PACKAGE) $(CURDIR)/examples/tour.R

# R CMD check runs the help pages' examples and the tests, and exits with 0 after a warning.
test: tarball
	cd $(OUT) && R CMD check --no-manual $(TARBALL) \
	  || { cat gboost.Rcheck/00install.out gboost.Rcheck/tests/*.fail; exit 1; }
	! grep '^Status:.*WARNING' $(OUT)/gboost.Rcheck/00check.log
	cd $(OUT) && R_LIBS="$(OUT)/gboost.Rcheck$${R_LIBS:+:$$R_LIBS}" Rscript $(CURDIR)/examples/tour.R

# lintr learns the package's own names from the installed package.
lint: install
	$(CC) -std=c11 $(WARNINGS) -fsyntax-only gboost/src/*.c $$(pkg-config --cflags gboost) \
	  $$(R CMD config --cppflags | sed 's/-I/-isystem /g')
	$(R_WITH_PACKAGE) -e 'lints <- lintr::lint_dir(); print(lints); quit(status = length(lints) > 0)'

tarball:
	mkdir -p $(LIBRARY)
	cd $(OUT) && R CMD build $(CURDIR)/gboost

install: tarball
	R CMD INSTALL --library=$(LIBRARY) $(OUT)/$(TARBALL)

probe:
	command -v pkg-config
	Rscript -e 'for (name in c("Matrix", "tinytest")) find.package(name)'
