// A bound in a struct, an object or a global variable counts as one in a parameter does.
//
// RUN: %{scratch}
// RUN: for level in -O0 -O2; do \
// RUN:   rm -rf log && env AUSPEX_LOG=log clang $level -fopenmp -fpass-plugin=%{plugin} -c %s && \
// RUN:   %{python} %S/Inputs/work.py log/*.device.jsonl | FileCheck %s --match-full-lines || exit; \
// RUN: done
//
// CHECK-COUNT-5: {{.*}}#0 [] float=400 adjacent=8
// CHECK-NEXT:    rows#0 []
// CHECK-NEXT:    rows#0 [side] strided=8

#define LOOP target teams distribute parallel for

struct Job {
  int seed, count, side;
  float *values;
  Job *inner;
  void run();
};
int global_count;
#pragma omp declare target(global_count)

static float settle(float x) {
  for (int step = 0; step < 200; step++) x *= 1 - x;
  return x;
}

extern "C" void plain(int count, float *v) {
#pragma omp LOOP
  for (int i = 0; i < count; i++) v[i] = settle(v[i]);
}

extern "C" void field(Job job, float *v) {
#pragma omp LOOP
  for (int i = 0; i < job.count; i++) v[i] = settle(v[i]);
}

extern "C" void nested(Job *job) {
#pragma omp LOOP
  for (int i = 0; i < job->inner->count; i++) job->values[i] = settle(job->values[i]);
}

void Job::run() {
#pragma omp LOOP
  for (int i = 0; i < count; i++) values[i] = settle(values[i]);
}

extern "C" void global(float *v) {
#pragma omp LOOP
  for (int i = 0; i < global_count; i++) v[i] = settle(v[i]);
}

// For all that LLVM knows, each store changes the inner bound.
extern "C" void rows(Job *job, int *cells) {
#pragma omp LOOP
  for (int i = 0; i < job->side; i++)
    for (int k = 0; k < job->side; k++) cells[i * job->side + k]++;
}
