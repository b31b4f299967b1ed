# `make test`, `make lint` and the slower tests. tests/README.md describes each part.

.PHONY: test test-rust test-command test-header test-c test-valgrind test-docs test-bindings \
  test-install test-platforms test-languages test-exports test-races lint lint-rust \
  lint-python lint-bindings stage

test: test-rust test-command test-header test-c test-valgrind test-docs test-bindings \
  test-languages test-exports

test-rust:
	$(CARGO) test

test-command:
	$(CARGO) test $(COMMAND)

# The sanitizer must see inside the standard library, so this rebuilds it from `rust-src`. The
# test of SIMD levels is mostly serial, and would take many minutes.
test-races:
	RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=thread \
	TSAN_OPTIONS="halt_on_error=1 suppressions=$(abspath tests/races.supp)" \
	  $(CARGO) test -Zbuild-std --target $$(rustc --print host-tuple) --target-dir $(TARGET)/races \
	  --lib --test suite -- thread worker team --skip simd_level

test-header: $(DEBUG)/$(SHARED)
	$(CC) -std=c89 $(WARNINGS) -Wstrict-prototypes -fsyntax-only -x c include/gboost.h
	$(CC) -std=c11 $(WARNINGS) -Wstrict-prototypes -fsyntax-only -x c include/gboost.h
	@if command -v $(firstword $(CXX)) > /dev/null; \
	then $(CXX) -std=c++11 $(WARNINGS) -fsyntax-only -x c++ include/gboost.h; \
	else $(call skip,the header as C++: no $(CXX)); fi
	tests/exports.sh $<

C_TEST_FLAGS = -std=c11 -D_GNU_SOURCE -DTESTS_DIR='"$(abspath tests)"' $(WARNINGS) $(CFLAGS)
WORK := $(DEBUG)/c-tests
C_TESTS := $(patsubst tests/c/%.c,$(WORK)/%,$(wildcard tests/c/*.c))
VALGRIND := valgrind --quiet --error-exitcode=1 --leak-check=full --fair-sched=yes \
  --show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect
# Valgrind has only the default floating-point mode, and these two are slow under it.
VALGRIND_TESTS := $(filter-out %/float_mode %/small_stack,$(C_TESTS))
run_c_tests = cd $(WORK) && for test in $(notdir $(2)); do \
  echo "$(firstword $(1) run) $$test"; LOCPATH=. $(1) ./$$test || exit; done

$(WORK)/%: tests/c/%.c $(wildcard tests/c/*.h include/*.h) | $(DEBUG)/$(SHARED)
	@mkdir -p $(@D)
	$(CC) $(C_TEST_FLAGS) $< -o $@ $(call link,$(DEBUG))

$(WORK)/digests: tests/platforms/digests.c $(wildcard tests/c/*.h) $(DEBUG)/$(SHARED)
	@mkdir -p $(@D)
	$(CC) $(C_TEST_FLAGS) $< -o $@ $(call link,$(DEBUG))

# Few machines have a decimal-comma locale, so build one. Status 1 only warns of absent categories.
$(WORK)/comma/LC_NUMERIC: tests/c/comma.locale
	@mkdir -p $(@D)
	localedef --force --quiet -i $< -f tests/c/ascii.charmap $(@D) || test $$? = 1

test-c: $(DEBUG)/$(SHARED) $(C_TESTS) $(WORK)/comma/LC_NUMERIC
	@$(call run_c_tests,,$(C_TESTS))

test-valgrind: test-c
	@if command -v valgrind > /dev/null; then $(call run_c_tests,$(VALGRIND),$(VALGRIND_TESTS)); \
	else $(call skip,the C tests under valgrind: no valgrind); fi

PAGES = $(wildcard README.md docs/*.md)
test-docs: $(DEBUG)/$(SHARED)
	CC="$(CC)" tests/doc-examples.sh $(DEBUG) $(PAGES)

# Bindings see the library as their users do: installed, and found through pkg-config.
BINDINGS = $(patsubst cbindings/%/Makefile,%,$(wildcard cbindings/*/Makefile))
STAGE := $(abspath $(DEBUG))/stage
each_binding = for name in $(BINDINGS); do \
  if $(MAKE) -s -C cbindings/$$name probe > /dev/null 2>&1; then \
    tests/with-prefix.sh $(STAGE) $(MAKE) -C cbindings/$$name $(1) \
      OUT=$(abspath $(TARGET))/cbindings/$$name || exit; \
  else $(call skip,$(1) of cbindings/$$name: no toolchain) || exit; fi; done

stage: $(DEBUG)/$(SHARED)
	@$(MAKE) -s install-library BUILD=$(DEBUG) DESTDIR=$(STAGE) LIBDIR=/lib INCLUDEDIR=/include

test-bindings: stage
	@$(call each_binding,test)

test-languages: stage
	@if $(MAKE) -s -C tests/languages probe > /dev/null 2>&1; \
	then tests/with-prefix.sh $(STAGE) $(MAKE) -C tests/languages OUT=$(abspath $(TARGET))/cbindings; \
	else $(call skip,one model in every language: needs the toolchains of R and C++ and Go and Python); fi

test-exports: stage
	@if $(MAKE) -s -C tests/exports probe > /dev/null 2>&1; \
	then tests/with-prefix.sh $(STAGE) $(MAKE) -C tests/exports OUT=$(abspath $(TARGET))/cbindings; \
	else $(call skip,the exports in LightGBM and onnxruntime: needs Python); fi

test-install:
	NO_SKIP=$(NO_SKIP) tests/install/run.sh

PLATFORMS = linux-aarch64 windows-x86_64 macos-aarch64
test-platforms: $(WORK)/digests $(WORK)/comma/LC_NUMERIC
	for platform in $(PLATFORMS); do tests/platforms/run.sh $$platform $(abspath $(WORK)) || exit; done

lint: lint-rust lint-python lint-bindings

lint-rust:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --all-targets -- -D warnings
	$(CARGO) clippy $(COMMAND) --no-deps --all-targets -- -D warnings

# A binding lints its own Python.
lint-python:
	ruff check benches tests
	ruff format --check benches tests
	mypy --config-file benches/mypy.ini benches

lint-bindings: stage
	@$(call each_binding,lint)
