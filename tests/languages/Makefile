# One model, trained in R, must give the same bits in every language, and so must one table in each
# of its spellings (kinds/). Needs an installed gboost.
# OUT holds a folder for each binding, as in `make test-bindings`, whose builds this reuses.
OUT ?= $(abspath ../../target/cbindings)
WORK := $(OUT)/languages
BINDINGS := $(abspath ../../cbindings)
SCORERS := c cpp go python
WARNINGS := -Wall -Wextra -pedantic -Werror
GBOOST = $$(pkg-config --cflags --libs gboost)
export CC
export CGO_ENABLED := 1

.PHONY: test probe train kinds $(SCORERS)

test: $(SCORERS) kinds
	cd $(WORK) && test -s r.bits && for name in $(SCORERS); do cmp r.bits $$name.bits || exit; done
	@echo "the same bits in r $(SCORERS)"

probe:
	for name in r $(SCORERS); do $(MAKE) -C $(BINDINGS)/$$name probe || exit; done

train:
	rm -rf $(WORK)
	mkdir -p $(WORK)/go
	$(MAKE) -C $(BINDINGS)/r install OUT=$(OUT)/r
	cd $(WORK) && R_LIBS=$(OUT)/r/library Rscript $(CURDIR)/train.R

c: train
	$(CC) -std=c11 $(WARNINGS) score.c -o $(WORK)/c $(GBOOST)
	cd $(WORK) && ./c > c.bits

cpp: train
	$(CXX) -std=c++11 $(WARNINGS) score.cpp -o $(WORK)/cpp $(GBOOST)
	cd $(WORK) && ./cpp > cpp.bits

go: train
	cp score.go $(WORK)/go
	cd $(WORK)/go && go mod init score && go mod edit -replace gboost=$(BINDINGS)/go \
	  && go mod tidy && go build
	cd $(WORK) && go/score > go.bits

python: train
	$(MAKE) -C $(BINDINGS)/python installed $(OUT)/python/env/has-test OUT=$(OUT)/python
	cd $(WORK) && $(OUT)/python/env/bin/python $(CURDIR)/score.py > python.bits

kinds: python
	$(CC) -std=c11 $(WARNINGS) kinds/run.c -o $(WORK)/kinds $(GBOOST)
	KINDS_IN_C=$(WORK)/kinds R_LIBS=$(OUT)/r/library PYTHONDONTWRITEBYTECODE=1 \
	  $(OUT)/python/env/bin/python -m pytest --quiet -p no:cacheprovider \
	  --basetemp=$(WORK)/pytest kinds
