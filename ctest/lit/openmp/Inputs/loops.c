// Loops that the pass may change, each printing a digest of what it computed at several sizes.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 3000 };
static int numbers[MOST + 1], offsets[MOST + 2], counts[16];
static double reals[MOST + 1], grid[64 * MOST];
struct view { int rows, columns; double *cells; };

static void show(const char *name, int n, const void *data, size_t bytes) {
  uint64_t digest = 0;
  for (size_t at = 0; at < bytes; at++)
    digest = digest * 1099511628211u + ((const unsigned char *)data)[at];
  printf("%s %d %016llx\n", name, n, (unsigned long long)digest);
}
#define SHOW(data) show(__func__, n, &(data), sizeof(data))

void map(int n) {
  double scale = n / 7.0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) reals[i] = reals[i] / 2 + scale * sqrt(i) + sin(i);
  SHOW(reals);
}

void downwards_in_steps(int n) {
#pragma omp parallel for
  for (long i = n; i > 0; i -= 3) numbers[i] += (int)i;
  SHOW(numbers);
}

void near_the_largest_int(int n) {
#pragma omp parallel for
  for (int i = INT_MAX - n; i < INT_MAX; i++) numbers[INT_MAX - i] ^= i;
  SHOW(numbers);
}

void unsigned_indices(int n) {
  unsigned from = 5, to = n;
#pragma omp parallel for
  for (unsigned i = from; i < to; i++) numbers[i] += 2;
#pragma omp parallel for
  for (size_t i = from; i < to; i++) numbers[i] *= 3u & i % 2;
  SHOW(numbers);
}

void by_pointer(int n) {
#pragma omp parallel for
  for (int *at = numbers; at < numbers + n; at++) *at = *at / 2 + 9;
  SHOW(numbers);
}

void triangle(int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j <= i; j++) sum += j * 0.25;
    reals[i] = sum;
  }
  SHOW(reals);
}

void collapsed(int n) {
  int columns = n % 61;
#pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < columns; j++) grid[i * columns + j] += i - j;
  SHOW(grid);
}

void sparse_rows(int n) {
  for (int i = 0; i <= n; i++) offsets[i + 1] = offsets[i] + i % 23;
  const int *rows = n ? offsets : NULL;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 2; k++) grid[40 * MOST + 2 * i + k] = k;
    for (int k = rows[i]; k < rows[i + 1]; k++) grid[k] += i;
  }
  SHOW(grid);
}

void erratic_lengths(int n) {
  for (int i = 0; i < n; i++) offsets[i] = i * i % 13;
  const int *lengths = n ? offsets : NULL;
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < n; i++)
      for (int j = 0; j < lengths[i]; j++) grid[i * 16 + j] += j;
#pragma omp for
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n / (i + 1); j++) reals[i] += j;
  }
  SHOW(grid);
  SHOW(reals);
}

// The guard must not read through a pointer that the loop does not follow.
void through_a_pointer(int n) {
  struct view real = {n, 5, grid}, *view = n > 1 ? &real : NULL;
  int inner = n > 1, none = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int pass = 0; pass < inner; pass++)
      for (int j = 0; j < view->columns; j++) view->cells[i * 5 + j] += 1;
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (none)
      for (int j = 0; j < n / none; j++) grid[i] += j;
  SHOW(grid);
}

void reductions(int n) {
  struct { long sum; unsigned product, bits, flips; int least, most, count; } all;
  memset(&all, 0, sizeof all);
  long sum = 3;
  unsigned product = 5, bits = 0, flips = 9;
  int least = INT_MAX, most = -7, count = 0;
#pragma omp parallel for reduction(+ : sum, count) reduction(* : product) reduction(| : bits) \
    reduction(^ : flips) reduction(min : least) reduction(max : most)
  for (int i = 0; i < n; i++) {
    int value = (i * 7919) % 1013;
    sum += value;
    product *= value | 1;
    bits |= value;
    flips ^= value;
    if (value < least) least = value;
    most = value > most ? value : most;
    if (value % 3 == 0) count++;
  }
  all.sum = sum, all.product = product, all.bits = bits, all.flips = flips;
  all.least = least, all.most = most, all.count = count;
  SHOW(all);
}

void last_values(int n) {
  int i = -1, square = -1, step = n % 5;
  if (n == 0) return;
#pragma omp parallel for lastprivate(i, square) firstprivate(step)
  for (i = 0; i < n; i++) numbers[i] = square = i * i + step;
  int both[] = {i, square};
  SHOW(both);
}

void linear(int n) {
  int at = 4;
#pragma omp parallel for linear(at : 2)
  for (int i = 0; i < n; i++) numbers[i] = at, at += 2;
  numbers[n] = at;
  SHOW(numbers);
}

void two_loops(int n) {
  long sum = 0;
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < n; i++) numbers[i] = i % 17;
#pragma omp for reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += numbers[n - 1 - i] * i;
#pragma omp for nowait
    for (int i = 0; i < n; i++) reals[i] = sum;
  }
  SHOW(reals);
}

static int fibonacci(int k) { return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2); }
static void fill(int *table, int seed) {
  for (int k = 0; k < 8; k++) table[k] = seed + k;
}

void callees(int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int table[8];
    fill(table, i);
    assert(table[0] == i);
    numbers[i] = table[i % 8] + fibonacci(i % 9);
  }
  SHOW(numbers);
}

void histogram(int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    counts[i * i % 16] += i;
  }
  SHOW(counts);
}

void with_simd(int n) {
#pragma omp parallel for simd
  for (int i = 0; i < n; i++) reals[i] = reals[i] * 0.5 + i;
  SHOW(reals);
}

void nested(int n) {
#pragma omp parallel for
  for (int row = 0; row < 4; row++) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) grid[row * MOST + i] = row + i;
  }
  SHOW(grid);
}

static void orphan(int n, int amount) {
#pragma omp for
  for (int i = 0; i < n; i++) numbers[i] = numbers[i] / 2 + amount;
}

void orphaned(int n) {
#pragma omp parallel
  {
    orphan(n, 1);
    orphan(n / 2, 7);
  }
  orphan(n, 3);
  SHOW(numbers);
}

void scan(int n) {
  int sum = 0, found = -1;
  if (n < 2) return;  // Stock crashes on a scan of one.
#pragma omp parallel for reduction(inscan, + : sum)
  for (int i = 0; i < n; i++) {
    sum += i % 5;
#pragma omp scan inclusive(sum)
    numbers[i] = sum;
  }
#pragma omp parallel for lastprivate(conditional : found)
  for (int i = 0; i < n; i++)
    if (numbers[i] % 7 == 0) found = i;
  numbers[MOST] = found;
  SHOW(numbers);
}

void with_clauses(int n) {
#pragma omp parallel for num_threads(3)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i % 64; j++) numbers[i] += j;
#pragma omp parallel for if (n > 7) schedule(auto)
  for (int i = n; i > 0; i--) numbers[i] ^= i;
  SHOW(numbers);
}

int main(void) {
  void (*all[])(int) = {map, downwards_in_steps, near_the_largest_int, unsigned_indices, by_pointer,
                        triangle, collapsed, sparse_rows, erratic_lengths, through_a_pointer,
                        reductions, last_values, linear, two_loops, callees, histogram, with_simd,
                        nested, orphaned, scan, with_clauses};
  int sizes[] = {0, 1, 2, 3, 7, 8, 65, 500, MOST};
  for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++)
    for (size_t each = 0; each < sizeof all / sizeof *all; each++) all[each](sizes[size]);
}
