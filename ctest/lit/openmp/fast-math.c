// -ffast-math lets the compiler pick an order, but stock's is the same on every run. So such a sum
// is serial or as under stock, unless the user gives that up.
// DEFINE: %{allowed} = clang -O2 -fopenmp -ffast-math -fpass-plugin=%{plugin} -c %s -o /dev/null && \
// DEFINE:   %{python} %S/Inputs/allowed.py %t
// RUN: export AUSPEX_LOG=%t
// RUN: rm -rf %t && %{allowed} | FileCheck %s -DALLOWED=stays -DATOMIC='keeps its schedule'
// RUN: export AUSPEX_REASSOCIATE=1
// RUN: rm -rf %t && %{allowed} | FileCheck %s -DALLOWED=moves -DATOMIC=moves

// CHECK: sum: [[ALLOWED]]
double sum(int n, const double *x) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < n; i++) total += x[i];
  return total;
}

// Which of two zeros wins depends on the order.
// CHECK: greatest: [[ALLOWED]]
float greatest(int n, const float *x) {
  float most = -1;
#pragma omp parallel for reduction(max : most)
  for (int i = 0; i < n; i++) most = x[i] > most ? x[i] : most;
  return most;
}

// A smaller team keeps each block on one thread, and so its order.
// CHECK: atomic_sum_for_each_block: [[ATOMIC]]
void atomic_sum_for_each_block(int n, int block, double *sums) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    sums[i / block] += 1.0 / (i + 1);
  }
}
