// The loop is independent only if its arrays are apart, which the guard has to find out. In place,
// each thread's block is a running sum.
// RUN: export OMP_NUM_THREADS=4 OMP_WAIT_POLICY=passive
// RUN: clang -O2 -fopenmp -fpass-plugin=%{plugin} %{remarks} -Wl,--wrap=__kmpc_dispatch_init_8 \
// RUN:   -Wl,--wrap=__kmpc_for_static_init_8 %s -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %t | FileCheck %s
// REMARK: otherwise: schedule({{.*}}iterations move only if the guard finds their memory apart
// CHECK: apart: moved, right
// CHECK: in place: kept, right
// CHECK: touching: moved, right

#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 1000, N = 4 * BLOCK, STATIC_BLOCKS = 34 };
static _Atomic int has_moved;

#define WRAP(name, PARAMETERS, ...)                                                                \
  void __real_##name PARAMETERS;                                                                   \
  void __wrap_##name PARAMETERS { has_moved |= kind != STATIC_BLOCKS, __real_##name(__VA_ARGS__); }
WRAP(__kmpc_dispatch_init_8, (void *at, int id, int kind, long a, long b, long c, long d), at, id,
     kind, a, b, c, d)
WRAP(__kmpc_for_static_init_8,
     (void *at, int id, int kind, void *a, void *b, void *c, void *d, long e, long f), at, id, kind,
     a, b, c, d, e, f)

__attribute__((noinline)) void step(int n, double *out, const double *in) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    double sum = i % BLOCK ? in[i - 1] : 0;
    for (int j = 0; j < i; j++) sum += 1.0 / (i - j) > 2;
    out[i] = sum + 1;
  }
}

static void try(const char *name, double *out, const double *in) {
  int is_right = 1;
  has_moved = 0;
  step(N, out, in);
  for (int i = 0; i < N; i++) is_right &= out[i] == (out == in ? i % BLOCK + 1 : 1);
  printf("%s: %s, %s\n", name, has_moved ? "moved" : "kept", is_right ? "right" : "wrong");
}

int main(void) {
  double *cells = calloc(5 * N, sizeof *cells);
  try("apart", cells + 4 * N, cells);
  try("in place", cells + 2 * N, cells + 2 * N);
  try("touching", cells + N - 1, cells);
}
