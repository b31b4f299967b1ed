# Builds and tests the Go package against an installed gboost.
OUT ?= build
GO ?= go
# conda-forge's Go would otherwise look for conda's own C compiler.
export CC
export CGO_ENABLED := 1
# Go's build cache sees this variable, but not a change in what pkg-config answers.
export CGO_CPPFLAGS += $(shell pkg-config --silence-errors --cflags gboost)

.PHONY: example test lint probe

# A module of its own, made as docs/go.md says.
example:
	rm -rf $(OUT)/example
	mkdir -p $(OUT)/example
	cp example/main.go $(OUT)/example
	cd $(OUT)/example && $(GO) mod init example \
	  && $(GO) mod edit -replace gboost="$(CURDIR)" && $(GO) mod tidy && $(GO) run .

# Go's test cache does not see the C library change.
test: example
	sed -n '/^```go$$/,/^```$$/{/```/!p}' ../../docs/go.md > $(OUT)/example/main.go
	$(GO) -C $(OUT)/example run .
	$(GO) test -count=1 -race .
	GOEXPERIMENT=cgocheck2 $(GO) test -count=1 .

lint:
	test -z "$$(gofmt -l . | tee -a /dev/stderr)"
	$(GO) vet ./...

# The package needs Go 1.24.
probe:
	command -v pkg-config && GOTOOLCHAIN=local $(GO) list -f "{{context.ReleaseTags}}" runtime | grep -w go1.24
