# make            the release libraries and the command; `make library` for the libraries alone
# make demo       train, score, save and reload a model from C
# make test       every test that runs inside the checkout; `make lint` for the linters
# make test-races the threaded tests under a thread sanitizer
# make bench      time gboost beside its peers; ARGS=--help lists the options
# make install    takes PREFIX, DESTDIR, BINDIR, LIBDIR and INCLUDEDIR; or `make install-library`
# make dist       an archive for PLATFORM, such as windows-x86_64; `make test-install` and
#                 `make test-platforms` try them
# make header     regenerate include/gboost.h

CARGO ?= cargo
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
# With NO_SKIP=1, a test whose tools are missing fails. Otherwise it is named and skipped.
NO_SKIP ?=

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
include packaging/platform.mk
TARGET := $(or $(CARGO_TARGET_DIR),target)
RELEASE := $(TARGET)/release
# Tests use the debug build, for its overflow checks and assertions.
DEBUG := $(TARGET)/debug
# The build that `make install` takes.
BUILD := $(RELEASE)
SOURCES := $(shell find src -type f) Cargo.toml Cargo.lock build.rs cbindgen.toml
# The command's dependencies turn on features of the library's. In one folder, each build would
# undo the other.
COMMAND_TARGET := $(TARGET)/cli
COMMAND := --package gboost-cli --target-dir $(COMMAND_TARGET)
COMMAND_SOURCES := $(SOURCES) $(shell find cli/src -type f) cli/Cargo.toml
WARNINGS := -Wall -Wextra -pedantic -Werror

link = -Iinclude -L$(1) -Wl,-rpath,'$(abspath $(1))' -lgboost -lm -pthread
skip = { echo "SKIPPED $(1)"; test -z "$(NO_SKIP)"; }

.PHONY: all library demo bench header
.DELETE_ON_ERROR:

all: library $(RELEASE)/gboost

library: $(RELEASE)/$(SHARED)

# Real files, not phony targets, so that `sudo make install` after `make` needs no Cargo.
$(RELEASE)/$(SHARED): $(SOURCES)
	$(CARGO) build --release
	@touch $@

$(RELEASE)/gboost: $(COMMAND_SOURCES)
	$(CARGO) build --release $(COMMAND)
	install -d $(@D) && install $(COMMAND_TARGET)/release/gboost $@

$(DEBUG)/$(SHARED): $(SOURCES)
	$(CARGO) build
	@touch $@

demo:
	$(CARGO) build --profile demo
	$(CC) $(CFLAGS) cbindings/c/demo.c -o $(TARGET)/demo/demo $(call link,$(TARGET)/demo)
	$(TARGET)/demo/demo $(TARGET)/demo/wine.gboost

bench: $(RELEASE)/$(SHARED)
	benches/run.sh $(if $(DATA),--data "$(DATA)") $(ARGS)

# The build script writes the header to a folder that only Cargo's messages name.
header:
	cp "$$($(CARGO) check --message-format=json-render-diagnostics \
	  | sed -n 's/.*"package_id":"path+.*"out_dir":"\([^"]*\)".*/\1/p')/gboost.h" include/gboost.h

include packaging/install.mk
include packaging/dist.mk
include tests/test.mk
