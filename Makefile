PREFIX ?= /usr/local

.PHONY: build setup test demo lint benchmark safety models llm-test install uninstall deb tarball
.NOTPARALLEL:

build:
	@cli/packaging/setup.sh build
	cargo build --release

setup:
	@cli/packaging/setup.sh test

# Release, so that tract is built only once.
test: setup build
	cargo test --release --workspace
	ctest/lit.sh
	ctest/install.sh
	ctest/ray.sh
	ctest/safety.sh slice

demo:
	@cli/packaging/setup.sh demo
	cargo build --release
	examples/demo/run.sh

lint:
	@cli/packaging/setup.sh build
	ctest/lint.sh

# For example: make benchmark ARGS='startup --repeats 200'
benchmark: setup build
	python3 -m lab.benchmarks.speed $(ARGS)

# Everything, or for example: make safety ARGS='csmith --programs 300'
safety: build
	@cli/packaging/setup.sh safety
ifdef ARGS
	python3 -m ctest.safety $(ARGS)
else
	ctest/safety.sh all
endif

# Trains every shipped model again, or for example: make models ARGS='size openmp'
models: setup
	training/retrain.sh $(ARGS)

# Downloads llama.cpp and a small language model, and needs micromamba.
llm-test: build
	@cli/packaging/setup.sh llm
	lab/llm/run.sh $(ARGS)

# Under sudo, it installs what the user has built: root seldom has a Rust of its own.
install: $(if $(SUDO_USER),,build)
	cli/packaging/install.sh install "$(PREFIX)" "$(DESTDIR)"

uninstall:
	cli/packaging/install.sh uninstall "$(PREFIX)" "$(DESTDIR)"

deb tarball: build
	cli/packaging/package.sh $@
