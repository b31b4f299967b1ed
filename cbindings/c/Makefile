# Builds the C examples against an installed gboost.
OUT ?= build
CFLAGS ?= -O2
WARNINGS := -Wall -Wextra -pedantic -Werror
EXAMPLES := $(basename $(wildcard *.c))
# Few rows, since the whole search would hold up the tests.
ARGS_search ?= 40

.PHONY: example test lint probe

example: run-demo

test: $(EXAMPLES:%=run-%)

run-%: %.c
	mkdir -p $(OUT)
	$(CC) $(CFLAGS) $< -o $(OUT)/$* $$(pkg-config --cflags --libs gboost) -lm
	cd $(OUT) && ./$* $(ARGS_$*)

lint:
	$(CC) -std=c11 $(WARNINGS) -fsyntax-only $(EXAMPLES:=.c) $$(pkg-config --cflags gboost)

probe:
	command -v pkg-config
