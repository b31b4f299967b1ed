# Builds, checks and lints the R package against an installed gboost.
OUT ?= $(CURDIR)/build
VERSION := $(shell sed -n 's/^Version: //p' gboost/DESCRIPTION)
TARBALL := gboost_$(VERSION).tar.gz
WARNINGS := -Wall -Wextra -pedantic -Werror
# Runs R in $(OUT), with the package from the given folder.
rscript = cd $(OUT) && R_LIBS="$(OUT)/$(1)$${R_LIBS:+:$$R_LIBS}" Rscript

.PHONY: example test test-parsnip lint probe tarball install

example: install
	$(call rscript,library) $(CURDIR)/examples/tour.R

# R CMD check runs the help pages' examples and the tests, and exits with 0 after a warning.
# An empty repository keeps it off the network.
test: tarball
	mkdir -p $(OUT)/cran/src/contrib && touch $(OUT)/cran/src/contrib/PACKAGES
	echo 'options(repos = c(CRAN = "file://$(OUT)/cran"))' > $(OUT)/Rprofile
	cd $(OUT) && R_PROFILE_USER=$(OUT)/Rprofile R CMD check --no-manual $(TARBALL) \
	  || { cat gboost.Rcheck/00install.out gboost.Rcheck/tests/*.fail; exit 1; }
	! grep '^Status:.*WARNING' $(OUT)/gboost.Rcheck/00check.log
	awk '/^```/ { inside = /^```r$$/; next } inside' ../../docs/r.md > $(OUT)/page.R
	$(call rscript,gboost.Rcheck) page.R > /dev/null
	$(call rscript,gboost.Rcheck) $(CURDIR)/examples/tour.R > /dev/null

# Apart from `test`, because Debian's R has no tidymodels.
test-parsnip: install
	$(call rscript,library) $(CURDIR)/test-parsnip.R

# lintr learns the package's own names from the installed package.
lint: install
	$(CC) -std=c11 $(WARNINGS) -fsyntax-only gboost/src/*.c $$(pkg-config --cflags gboost) \
	  $$(R CMD config --cppflags | sed 's/-I/-isystem /g')
	$(call rscript,library) -e 'lints <- lintr::lint_dir("$(CURDIR)", exclusions = list("build"))' \
	  -e 'print(lints); quit(status = length(lints) > 0)'

tarball:
	mkdir -p $(OUT)/library
	cd $(OUT) && R CMD build $(CURDIR)/gboost

install: tarball
	R CMD INSTALL --library=$(OUT)/library $(OUT)/$(TARBALL)

probe:
	command -v pkg-config
	Rscript -e 'for (name in c("bit64", "Matrix", "survival", "tinytest")) find.package(name)'
