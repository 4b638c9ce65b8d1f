// A variable that the region also writes by another name is not `noalias`. The label keeps clang
// from marking lifetimes, which would give the second name away.
// RUN: env AUSPEX_DECIDER=stock clang -O2 -fopenmp -fpass-plugin=%{plugin} %s -o %t
// RUN: env OMP_NUM_THREADS=1 %t

__attribute__((noinline)) int count(int n, int *seen) {
again:;
  int total = 0, *alias = &total;
#pragma omp parallel for firstprivate(alias)
  for (int i = 0; i < n; i++) *alias = i + 1, seen[i] = total;
  if (n < 0) goto again;
  return seen[n - 1];
}

int main(void) { return count(5, (int[5]){0}) != 5; }
