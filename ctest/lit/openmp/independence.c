// IR cannot tell schedule(static) from no clause, so iterations move only with a proof. The log
// tells what is allowed, whatever the model would choose.
// RUN: rm -rf %t && env AUSPEX_LOG=%t clang -O2 -fopenmp -fpass-plugin=%{plugin} -c %s -o /dev/null
// RUN: %{python} %S/Inputs/allowed.py %t | FileCheck %s

#include <math.h>
#include <stddef.h>
#include <string.h>

#define EACH _Pragma("omp parallel for schedule(static)") for (int i = 0; i < n; i++)
#define ATOMIC _Pragma("omp atomic")

// CHECK: triangle: moves
void triangle(int n, double *y, const double *x) {
  EACH for (int j = 0; j < i; j++) y[i] += x[j];
}

// CHECK-NEXT: rows: moves
void rows(size_t n, size_t width, float *a) {
#pragma omp parallel for
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < width; j++) a[i * width + j] *= 2;
}

// CHECK-NEXT: downwards: moves
void downwards(int n, double a[n][n], const double *x) {
  EACH for (int j = n - 1; j >= i; j--) a[n - 1 - i][j] = x[j];
}

// CHECK-NEXT: product: moves
void product(int n, double c[n][n], const double a[n][n]) {
  EACH for (int j = 0; j <= i; j++) for (int k = 0; k < n; k++) c[i][j] += a[i][k] * a[j][k];
}

// CHECK-NEXT: copies_rows: moves
void copies_rows(int n, long bytes, char *to, const char *from) {
  EACH memcpy(to + i * bytes, from + i * bytes, bytes);
}

// CHECK-NEXT: gathers_restricted: moves
void gathers_restricted(int n, double *restrict y, const double *x, const int *at) {
  EACH y[i] = x[at[i]];
}

// CHECK-NEXT: counts: moves
void counts(int n, unsigned *bins, const unsigned char *pixels) {
  EACH { ATOMIC bins[pixels[i]]++; }
}

// `x` may be `y`, with `at` pointing back into the same block.
// CHECK-NEXT: gathers: keeps its schedule
void gathers(int n, double *y, const double *x, const int *at) { EACH y[i] = x[at[i]]; }

// CHECK-NEXT: scatters: keeps its schedule
void scatters(int n, double *restrict y, const int *owner) { EACH y[owner[i]] += i; }

// CHECK-NEXT: packs_bits: keeps its schedule
void packs_bits(int n, char *set) { EACH set[i / 8] |= 1 << i % 8; }

// CHECK-NEXT: fills_a_histogram_for_each_block: keeps its schedule
void fills_a_histogram_for_each_block(int n, int block, long *bins) {
  EACH for (int j = 0; j < i; j++) bins[i / block * 16 + (j & 15)]++;
}

// CHECK-NEXT: sums_within_blocks: keeps its schedule
void sums_within_blocks(int n, int block, int *a) { EACH if (i % block) a[i] += a[i - 1]; }

// CHECK-NEXT: overlaps_the_next_row: keeps its schedule
void overlaps_the_next_row(int n, int *a) { EACH for (int j = 0; j <= 8; j++) a[8 * i + j] += j; }

// CHECK-NEXT: writes_after_its_inner_loop: keeps its schedule
void writes_after_its_inner_loop(int n, int *a) {
  EACH {
    int j = 0;
    while (j < 8 && a[8 * i + j]) j++;
    a[8 * i + j] = 1;
  }
}

// CHECK-NEXT: folds_its_index: keeps its schedule
void folds_its_index(int n, int period, int *a) { EACH a[i % period]++; }

// CHECK-NEXT: wraps_around: keeps its schedule
void wraps_around(int n, int *a) { EACH a[(unsigned char)i]++; }

// CHECK-NEXT: mixes_atomics: keeps its schedule
void mixes_atomics(int n, int block, unsigned *sums) {
  EACH {
    ATOMIC sums[i / block] += i;
    ATOMIC sums[i / block] ^= i;
  }
}

static void mark(int *marks, int depth) {
  if (depth) mark(marks, depth / 2), marks[depth]++, mark(marks, depth / 3);
}
// CHECK-NEXT: writes_in_a_callee: keeps its schedule
void writes_in_a_callee(int n, int *marks) { EACH mark(marks, i); }

// CHECK-NEXT: takes_a_ticket: keeps its schedule
void takes_a_ticket(int n, int *restrict next, int *restrict a) {
  EACH a[i] = __atomic_fetch_add(next, 1, __ATOMIC_RELAXED);
}

// CHECK-NEXT: prints: keeps its schedule
void prints(int n) { EACH __builtin_printf("%d\n", i); }

// CHECK-NEXT: runs_on: keeps its schedule
void runs_on(int n, int *restrict a, int *restrict b) {
#pragma omp parallel
  {
#pragma omp for schedule(static) nowait
    for (int i = 0; i < n; i++) a[i] = i;
#pragma omp for schedule(static)
    for (int i = 0; i < n; i++) b[i] = a[i];
  }
}

// CHECK-NEXT: hands_the_first_block_to_master: keeps its schedule
void hands_the_first_block_to_master(int n, int *restrict a, int *restrict first) {
#pragma omp parallel
  {
#pragma omp for schedule(static) nowait
    for (int i = 0; i < n; i++) a[i] = i;
#pragma omp master
    *first = a[0];
  }
}

// The first thread has to keep the first iterations, or its `errno` would vary from run to run.
// CHECK-NEXT: may_set_errno: keeps its schedule
void may_set_errno(int n, double *y) { EACH y[i] = log(y[i]); }
