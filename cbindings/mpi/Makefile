# Builds the MPI example and test against an installed gboost, and runs them on this machine.
OUT ?= build
CFLAGS ?= -O2
WARNINGS := -Wall -Wextra -pedantic -Werror
# Open MPI's settings for more ranks than cores, for root, and for staying off the network.
MPIRUN := OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 timeout 300 \
  mpirun --oversubscribe --bind-to none --mca btl self,vader --mca oob_tcp_if_include lo \
  --mca mpi_yield_when_idle 1

.PHONY: example test lint probe

example: $(OUT)/example
	cd $(OUT) && $(MPIRUN) -n 3 ./example

test: example $(OUT)/test
	for ranks in 1 2 3 4; do $(MPIRUN) -n $$ranks $(OUT)/test || exit; done

$(OUT)/%: %.c
	mkdir -p $(OUT)
	mpicc $(CFLAGS) $< -o $@ $$(pkg-config --cflags --libs gboost) -lm

lint:
	mpicc -std=c11 $(WARNINGS) -fsyntax-only *.c $$(pkg-config --cflags gboost)
	echo '#include <gboost_mpi.h>' | mpicxx -DOMPI_SKIP_MPICXX -std=c++11 $(WARNINGS) \
	  -fsyntax-only -x c++ - $$(pkg-config --cflags gboost)

probe:
	command -v mpicc && command -v mpirun && command -v pkg-config
