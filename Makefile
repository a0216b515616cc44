# Every target sets up what it needs in .venv. Pass PYTHON=... to use an environment of your own.

include toolchain.env
export $(shell sed -n 's/=.*//p' toolchain.env)

VENV := .venv
FUZZTIME ?= 1m
GO_TESTS := ./tests_go ./cabi
PYTHON ?= $(VENV)/bin/python
ENVIRONMENT := $(if $(filter $(VENV)/%,$(PYTHON)),$(VENV)/ready)
STOCK_GO := env -u GOTOOLCHAIN -u GOEXPERIMENT -u GOAMD64 -u GOFLAGS go
STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
WITH_CUDA_H = CGO_CPPFLAGS="-I$$($(PYTHON) -c 'import nvidia.cuda_runtime as c; print(*c.__path__)')/include -Wno-deprecated-declarations"

.PHONY: build test test-go test-plain test-avx2 test-avx512 test-arm test-py test-cuda fuzz demo lint generate wheel test-install clean

# Builds into python/ndfold, for use with PYTHONPATH=python.
build: $(ENVIRONMENT)
	$(PYTHON) setup.py --quiet build_ext --inplace

test: test-go test-plain test-avx2 test-arm test-py test-cuda

test-go:
	go test $(GO_TESTS)

# The installed Go, without the simd experiment, has only the plain tier. The race detector goes with it, less its
# check of pointers, which an expression's imaginary addresses would fail.
test-plain:
	$(STOCK_GO) test -short -race -gcflags=all=-d=checkptr=0 $(GO_TESTS)

# An emulated CPU without AVX-512 traps any instruction that strays into the AVX2 tier.
test-avx2:
ifeq ($(shell uname -m),x86_64)
	@command -v qemu-x86_64 >/dev/null || { echo "$@ needs qemu-x86_64: install qemu-user" >&2; exit 1; }
	go test -short -exec 'qemu-x86_64 -cpu Haswell,check=off' $(GO_TESTS)
endif

# Holds AVX-512 to AVX2 on an emulator, for a machine without it. It is slow, so `test` leaves it out. Bochs 2.7
# misrounds some casts to float16, which rules out the plain tier as the reference.
test-avx512:
	go test -v -timeout 2h -run TestTiersAgreeOn -exec $(CURDIR)/tests_go/bochs.sh ./tests_go -from-tier avx2

# Cross-builds the library for aarch64, and runs the NEON tier on an emulator.
test-arm: export GOARCH := arm64
test-arm: export CC := aarch64-linux-gnu-gcc
test-arm:
ifeq ($(shell uname -sm),Linux x86_64)
	@command -v qemu-aarch64 >/dev/null && command -v $(CC) >/dev/null || \
		{ echo "$@ needs qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross" >&2; exit 1; }
	go build -buildmode=c-shared -o build/aarch64/libndfold.so ./cabi
	go test -short -buildmode=pie -exec 'qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu' $(GO_TESTS)
endif

# `make test` runs the seeds of these targets. This searches beyond them.
fuzz:
	go test -run='^$$' -fuzz=FuzzRequest -fuzztime=$(FUZZTIME) -fuzzminimizetime=100x ./cabi
	go test -run='^$$' -fuzz=FuzzExpression -fuzztime=$(FUZZTIME) -fuzzminimizetime=100x ./cabi
	go test -run='^$$' -fuzz=FuzzPlan -fuzztime=$(FUZZTIME) -fuzzminimizetime=100x ./tests_go

test-py: build
	PYTHONPATH=$(CURDIR)/python $(PYTHON) -m pytest

# The CUDA back end on a simulated driver, and its kernels through the real NVRTC.
test-cuda: build
ifeq ($(shell uname -sm),Linux x86_64)
	PYTHONPATH=$(CURDIR)/python $(PYTHON) tests_py/gpu_check.py --device simulator --one-in 40
endif

demo: $(ENVIRONMENT)
	$(PYTHON) -m pip install --quiet --group demo .
	$(PYTHON) examples/demo.py

lint: $(ENVIRONMENT)
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 GOEXPERIMENT= go build ./pkg/ops
	$(WITH_CUDA_H) go vet -tags cuda ./...
	$(WITH_CUDA_H) go run $(STATICCHECK) -tags cuda $$(go list -tags cuda ./... | grep -v /kernel/gen/)
	! "$$(go env GOROOT)/bin/gofmt" -l $$(git ls-files '*.go') | grep .
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy

generate:
	go generate ./...

# An sdist, and a manylinux wheel that is built from it, in dist/.
wheel: $(ENVIRONMENT)
	$(PYTHON) -m pip install --quiet --group wheel
	rm -rf dist
	$(PYTHON) -m build
	PATH="$(abspath $(dir $(PYTHON))):$$PATH" $(PYTHON) -m auditwheel repair --wheel-dir dist dist/*-linux_*.whl
	rm dist/*-linux_*.whl
	$(PYTHON) -m abi3audit --strict --summary dist/*.whl

# Installs the wheel, the sdist and the last commit in new environments. It takes minutes, so `test` leaves it out.
PYTHONS ?= python3.11 python3.13
test-install: wheel
	$(PYTHON) tests_py/install_check.py $(PYTHONS)

clean:
	rm -rf build dist python/*.egg-info python/ndfold/*.so

$(VENV)/ready: pyproject.toml
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet 'pip>=25.1'
	$(PYTHON) -m pip install --quiet --group build --group test --group lint
	touch $@
