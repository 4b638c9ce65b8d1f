// Regions as whole programs write them. The plain rule runs any that is short on one thread.
// DEFINE: %{run} = env AUSPEX_DECIDER=stock clang -O2 -fopenmp -fpass-plugin=%{plugin} -c %s -o /dev/null
// RUN: %{scratch}
// RUN: AUSPEX_LOG=plain %{run} %{remarks} 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: AUSPEX_LOG=debug %{run} -g && diff <(sort plain/*) <(sort debug/*)

#include <stdio.h>
#include <stdlib.h>

#define EACH(body) for (int i = 0; i < n; i++) { body; }

static void smooth(int n, double *to, const double *from) {
#pragma omp for
  EACH(to[i] = (from[i] + from[i + 1]) / 2)
}

void time_steps(int n, int steps, double *a, double *b, int *count) {
// CHECK: :[[#@LINE+1]]:1: remark: auspex openmp: below {{[0-9]+}} estimated cycles: serial
#pragma omp parallel firstprivate(n, a, b)
  for (int step = 0; step < steps; step++) {
    smooth(n, a, b);
    smooth(n, b, a);
#pragma omp single
    ++*count;
#pragma omp master
    printf("step %d\n", step);
  }
}

void clamp(int n, double least, double most, double *a) {
// CHECK: :[[#@LINE+1]]:1: remark: auspex openmp: below
#pragma omp parallel for firstprivate(least, most)
  EACH(if (a[i] < least) a[i] = least; else if (a[i] > most) a[i] = most)
}

// Without a barrier in each pass, one fork pays for all of them.
void never_waits(int n, int steps, double *a) {
// CHECK: :[[#@LINE+1]]:1: remark: auspex openmp: left alone: its work is unknown
#pragma omp parallel
  for (int step = 0; step < steps; step++) {
#pragma omp for schedule(static) nowait
    EACH(a[i] += step)
  }
}

// The two sections run side by side.
void overlaps(int n, long m, double *a, double *b) {
// CHECK: :[[#@LINE+1]]:1: remark: auspex openmp: left alone: its work is unknown
#pragma omp parallel
  {
#pragma omp single nowait
    for (long k = 1; k < m; k++) a[k] += a[k - 1];
#pragma omp single
    for (long k = 1; k < m; k++) b[k] += b[k - 1];
#pragma omp for
    EACH(a[i] += b[i])
  }
}

__attribute__((noinline)) void fill(int n, double *a) {
#pragma omp for
  EACH(a[i] = i)
}

void through_noinline(int n, double *a) {
// CHECK: :[[#@LINE+1]]:1: remark: {{.*}}: serial{{.*}} in a function that cannot be inlined
#pragma omp parallel
  fill(n, a);
}

long by_hand(int n, const int *a, double *x) {
  long sum = 0;
// CHECK: :[[#@LINE+1]]:1: remark: {{.*}}: serial{{.*}} may last from one iteration to the next
#pragma omp parallel
  {
    long mine = 0;
    double *scratch = malloc(8 * sizeof *scratch);
#pragma omp for nowait
    EACH(for (int k = 0; k < 8; k++) scratch[k] = a[i] * k; x[i] = scratch[a[i] & 7]; mine += a[i])
#pragma omp critical
    sum += mine;
    free(scratch);
  }
  return sum;
}

double clauses(int n, double *a) {
  double sum = 0;
// CHECK: :[[#@LINE+1]]:1: remark: {{.*}}: serial{{.*}} schedule(auto) is static by default
#pragma omp parallel for schedule(auto)
  EACH(a[i] = i)
// CHECK: :[[#@LINE+1]]:1: remark: {{.*}}: serial{{.*}} faster than its schedule clause would be: schedule(static),
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
  EACH(sum += a[i])
// CHECK: :[[#@LINE+1]]:1: remark: {{.*}} faster than its schedule clause would be: schedule(monotonic:dynamic, max(
#pragma omp parallel for schedule(dynamic, 1)
  EACH(for (int j = 0; j < i % 4; j++) a[i] += j)
// CHECK: :[[#@LINE+1]]:1: remark: {{.*}}: serial{{.*}} as it has a schedule clause [
#pragma omp parallel for schedule(runtime)
  EACH(a[i] = i)
// CHECK: :[[#@LINE+1]]:1: remark: {{.*}} left alone: {{.*}} faster without its num_threads clause would be: below {{.*}} serial
#pragma omp parallel for num_threads(4)
  EACH(a[i] = i)
  return sum;
}
