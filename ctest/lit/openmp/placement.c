// On several nodes, loops over large arrays keep their mapping, whatever the model wants.
// RUN: %{scratch}
// RUN: sed 's/"numa_nodes": 1/"numa_nodes": 2/' %S/Inputs/machine.json > nodes.json
// RUN: export OMP_NUM_THREADS=32 OMP_WAIT_POLICY=passive AUSPEX_POLICIES=openmp
// RUN: for seed in 1 2 3 4; do %{auspex} make-model random --seed $seed -o random$seed || exit; done
// RUN: run() { for models in random?; do AUSPEX_MACHINE=$1 AUSPEX_MODELS=$models \
// RUN:   clang -O2 -fopenmp -fpass-plugin=%{plugin} %s \
// RUN:     -Wl,--wrap=__kmpc_bound_num_threads,--wrap=__kmpc_push_num_threads && ./a.out || exit; done; }
// RUN: run %S/Inputs/machine.json > one && grep chunks one && grep team one
// RUN: run nodes.json | count 0

#include <stdio.h>
#include <stdlib.h>

static _Atomic int has_chunks, has_team;
int __real___kmpc_bound_num_threads(void *);
void __real___kmpc_push_num_threads(void *, int, int);

int __wrap___kmpc_bound_num_threads(void *at) {
  return has_chunks = 1, __real___kmpc_bound_num_threads(at);
}

void __wrap___kmpc_push_num_threads(void *at, int thread, int threads) {
  has_team = 1, __real___kmpc_push_num_threads(at, thread, threads);
}

void fill(int n, double *x) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) x[i] = 1;
}

void fill_triangle(int n, double a[restrict n][n]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) a[i][j] = i - j;
}

void sum_rows(int n, const int *start, const double *value, double *restrict y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int k = start[i]; k < start[i + 1]; k++) y[i] += value[k];
}

int main(void) {
  enum { SIDE = 1200 };
  static int start[SIDE + 1];
  static double a[SIDE][SIDE], y[SIDE];
  for (int i = 0; i <= SIDE; i++) start[i] = i * SIDE;
  fill(SIDE * SIDE, a[0]), fill_triangle(SIDE, a), sum_rows(SIDE, start, a[0], y);
  if (has_chunks) puts("chunks");
  if (has_team) puts("team");
}
