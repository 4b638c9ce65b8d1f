# Builds the harnesses, and each kernel's IR. README.md says how to run them.
CC = clang-22
CFLAGS = -O2 -Wall
LDLIBS = -lm

LINK = $(CC) $(CPPFLAGS) $(CFLAGS) $(filter %.c %.o,$^) -o $@ $(LDFLAGS)
HARNESS = $(addprefix build/objects/,catalog.o patterns.o problem.o timing.o)

.PHONY: openmp ir clean
.DELETE_ON_ERROR:

openmp: build/openmp-list build/openmp-compare build/objects/driver.o

build/generated.def: $(wildcard openmp/generator/*) common/patterns.c
	rm -rf build/generated
	mkdir -p build/generated build/objects
	$(CC) $(CFLAGS) $(filter %.c,$^) -o build/generate $(LDLIBS)
	build/generate build/generated > $@

vpath %.c common openmp
build/objects/%.o: %.c $(wildcard common/*.h openmp/catalog.*) build/generated.def
	$(CC) $(CPPFLAGS) $(CFLAGS) -fopenmp -Ibuild -c $< -o $@

build/openmp-list build/openmp-compare: build/openmp-%: build/objects/%.o $(HARNESS)
	$(LINK) -fopenmp $(LDLIBS)

# Training reads all the IR in its folder, so the held-out kernels get another.
ir: build/openmp-list
	mkdir -p build/ir/openmp build/ir/openmp-held-out
	for source in openmp/kernels/*.c build/generated/*.c; do \
	  $(CC) -O2 -fopenmp -Xclang -disable-llvm-passes -emit-llvm -c $$source \
	    -o build/ir/openmp/$$(basename $$source .c).bc || exit; \
	done
	build/openmp-list | sed -n 's|\(.*\),.*,held-out$$|build/ir/openmp/\1.bc|p' | xargs mv -t build/ir/openmp-held-out

clean:
	rm -rf build
