CARGO ?= cargo

.PHONY: all header test test-rust

all:
	$(CARGO) build --release

# The build script writes the header to a folder that only Cargo's messages name.
header:
	cp "$$($(CARGO) check --message-format=json-render-diagnostics \
	  | sed -n 's/.*"package_id":"path+.*"out_dir":"\([^"]*\)".*/\1/p')/gboost.h" include/gboost.h

test: test-rust

test-rust:
	$(CARGO) test
