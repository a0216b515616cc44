# Every target sets up what it needs in .venv. Pass PYTHON=... to use an environment of your own.

include toolchain.env
export $(shell sed -n 's/=.*//p' toolchain.env)

VENV := .venv
PYTHON ?= $(VENV)/bin/python
ENVIRONMENT := $(if $(filter $(VENV)/%,$(PYTHON)),$(VENV)/ready)
STOCK_GO := env -u GOTOOLCHAIN -u GOEXPERIMENT -u GOAMD64 go
STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2

.PHONY: build test test-go test-plain test-avx2 test-py demo lint generate wheel clean

# Builds into python/ndfold, for use with PYTHONPATH=python.
build: $(ENVIRONMENT)
	$(PYTHON) setup.py --quiet build_ext --inplace

test: test-go test-plain test-avx2 test-py

test-go:
	go test ./...

# The installed Go, without the simd experiment, has only the plain tier.
test-plain:
	$(STOCK_GO) test -short ./...

# An emulated CPU without AVX-512 traps any instruction that strays into the AVX2 tier.
test-avx2:
ifeq ($(shell uname -m),x86_64)
	@command -v qemu-x86_64 >/dev/null || { echo "$@ needs qemu-x86_64: install qemu-user" >&2; exit 1; }
	go test -short -exec 'qemu-x86_64 -cpu Haswell,check=off' ./...
endif

test-py: build
	PYTHONPATH=$(CURDIR)/python $(PYTHON) -m pytest

demo: $(ENVIRONMENT)
	$(PYTHON) -m pip install --quiet --group demo .
	$(PYTHON) examples/demo.py

lint: $(ENVIRONMENT)
	go vet ./...
	go run $(STATICCHECK) ./...
	! "$$(go env GOROOT)/bin/gofmt" -l $$(git ls-files '*.go') | grep .
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy

generate:
	go generate ./...

wheel: $(ENVIRONMENT)
	$(PYTHON) -m build

clean:
	rm -rf build dist python/*.egg-info python/ndfold/*.so

$(VENV)/ready: pyproject.toml
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet 'pip>=25.1'
	$(PYTHON) -m pip install --quiet --group build --group test --group lint
	touch $@
