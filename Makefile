PREFIX ?= /usr/local

.PHONY: build setup test demo lint benchmark safety models llm-test install uninstall deb tarball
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
	scripts/ray.sh
	scripts/safety.sh slice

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
	scripts/safety.sh all
endif

# Trains every shipped model again, or for example: make models ARGS='size openmp'
models: setup
	scripts/retrain.sh $(ARGS)

# Downloads llama.cpp and a small language model, and needs micromamba.
llm-test: build
	@scripts/setup.sh llm
	measurements/llm/run.sh $(ARGS)

# Under sudo, it installs what the user has built: root seldom has a Rust of its own.
install: $(if $(SUDO_USER),,build)
	scripts/install.sh install "$(PREFIX)" "$(DESTDIR)"

uninstall:
	scripts/install.sh uninstall "$(PREFIX)" "$(DESTDIR)"

deb tarball: build
	scripts/package.sh $@
