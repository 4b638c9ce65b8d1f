PREFIX ?= /usr/local
CARGO_TARGET_DIR ?= target
RELEASE := $(CARGO_TARGET_DIR)/release

.PHONY: build setup test demo lint benchmark safety install
.NOTPARALLEL:

build:
	@scripts/setup.sh build
	cargo build --release

setup:
	@scripts/setup.sh test

# Release, so that tract is built only once.
test: setup build
	cargo test --release --workspace
	scripts/lit.sh
	scripts/ctest.sh
	python3 -m safety csmith --effort predict --batch 5 --programs 26
	python3 -m safety csmith --effort verify --batch 2 --programs 11
	python3 -m safety csmith --effort search --batch 1 --programs 3

demo:
	@scripts/setup.sh demo
	cargo build --release
	demo/run.sh

lint:
	@scripts/setup.sh build
	scripts/lint.sh

# For example: make benchmark ARGS='startup --repeats 200'
benchmark: setup build
	python3 -m benchmarks.speed $(ARGS)

# Everything, or for example: make safety ARGS='csmith --programs 300'
safety: build
	@scripts/setup.sh safety
ifdef ARGS
	python3 -m safety $(ARGS)
else
	python3 -m safety csmith
	python3 -m safety suites --effort predict
	python3 -m safety suites --effort verify,search --model random --target x86-64
endif

install: build
	install -D -m 755 "$(RELEASE)/auspex" "$(DESTDIR)$(PREFIX)/bin/auspex"
	install -D -m 644 "$(RELEASE)/libauspex.so" "$(DESTDIR)$(PREFIX)/lib/libauspex.so"
