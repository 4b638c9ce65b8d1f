PREFIX ?= /usr/local

.PHONY: build setup test demo lint benchmark safety models llm-test install uninstall deb tarball
.NOTPARALLEL:

build: setup-build
	cargo build --release

setup: setup-test

# Installs what a task lacks, as in setup-corpus (the standard corpus) or setup-openmp (real programs).
setup-%:
	@cli/packaging/setup.sh $*

# Release, so that tract is built only once.
test: setup build
	cargo test --release --workspace
	$(MAKE) -C ctest --jobs=2 --output-sync --keep-going --no-print-directory

demo: setup-demo build
	examples/demo/run.sh

lint: setup-build
	ctest/lint.sh

# For example: make benchmark ARGS='startup --repeats 200'
benchmark: setup build
	python3 -m lab.benchmarks.speed $(ARGS)

# Everything, or for example: make safety ARGS='csmith --programs 300'
safety: build setup-safety
ifdef ARGS
	python3 -m ctest.safety $(ARGS)
else
	ctest/safety.sh all
endif

# Trains every shipped model again, or for example: make models ARGS='size openmp'
models: setup
	training/retrain.sh $(ARGS)

# Downloads llama.cpp, PyTorch and two small language models, fine-tunes one, and needs micromamba.
llm-test: build setup-llm
	lab/llm/run.sh $(ARGS)

# Under sudo, it installs what the user has built: root seldom has a Rust of its own.
install: $(if $(SUDO_USER),,build)
	cli/packaging/install.sh install "$(PREFIX)" "$(DESTDIR)"

uninstall:
	cli/packaging/install.sh uninstall "$(PREFIX)" "$(DESTDIR)"

deb tarball: build
	cli/packaging/package.sh $@
