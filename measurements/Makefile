# Builds the harnesses, and each kernel's IR. README.md says how to run them.
CC = clang-22
CFLAGS = -O2 -Wall
LDLIBS = -lm

# SCHEDULE-CHUNK, as listed in openmp/sweep.c.
VARIANTS = serial-0 default-0 static-1 static-16 static-256 \
           dynamic-1 dynamic-16 dynamic-256 guided-1 guided-16

COMMON = $(wildcard common/*)
LOOPS = $(sort $(wildcard openmp/kernels/*.c))
LINK = $(CC) $(CPPFLAGS) $(CFLAGS) $(filter %.c,$^) -o $@ $(LDFLAGS)

.PHONY: all openmp opencl ir clean
.DELETE_ON_ERROR:

all: openmp opencl
openmp: build/openmp-sweep build/overheads $(VARIANTS:%=build/variants/%.so)
opencl: build/opencl-sweep

build/generated.def: openmp/generate.c common/patterns.c
	mkdir -p build/generated build/variants
	$(CC) $(CFLAGS) $^ -o build/generate $(LDLIBS)
	build/generate build/generated > $@

build/loops.c: $(LOOPS) build/generated.def
	cat $(LOOPS) build/generated/*.c > $@

build/variants/serial-0.so: build/loops.c
	$(CC) $(CFLAGS) -shared -fPIC $< -o $@ $(LDLIBS)

build/variants/default-0.so: build/loops.c
	$(CC) $(CFLAGS) -fopenmp -shared -fPIC $< -o $@ $(LDLIBS)

# The clause is compiled in, because schedule(runtime) sends even a static loop through the dispatcher.
build/variants/%.so: build/loops.c
	sed "s/^#pragma omp parallel for/& schedule($$(echo $* | tr - ,))/" $< | \
	  $(CC) $(CFLAGS) -fopenmp -shared -fPIC -x c - -o $@ $(LDLIBS)

build/openmp-sweep: openmp/sweep.c openmp/catalog.def build/generated.def $(COMMON)
	$(LINK) -fopenmp -Ibuild $(LDLIBS)

build/overheads: openmp/overheads.c $(COMMON)
	mkdir -p build
	$(LINK) -fopenmp $(LDLIBS)

# Built without OpenMP, whose idle threads would spin on the cores being timed.
build/opencl-sweep: $(wildcard opencl/*.*) $(COMMON)
	mkdir -p build
	$(LINK) -lOpenCL $(LDLIBS)

ir: build/generated.def
	mkdir -p build/ir/openmp build/ir/opencl
	cd build/ir/openmp && $(CC) -O2 -fopenmp -S -emit-llvm $(LOOPS:%=../../../%) ../../generated/*.c
	cd build/ir/opencl && $(CC) -O2 -cl-std=CL1.2 -S -emit-llvm ../../../opencl/kernels/*.cl

clean:
	rm -rf build
