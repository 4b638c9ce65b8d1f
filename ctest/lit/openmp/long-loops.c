// Each loop looks short, and is at one size. At the other it must get its team.
// RUN: export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
// RUN: for decider in model stock; do \
// RUN:   AUSPEX_DECIDER=$decider clang -O2 -fopenmp -fpass-plugin=%{plugin} %s -lm -o %t && \
// RUN:   %t | FileCheck %s || exit; \
// RUN: done

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define EACH(count) _Pragma("omp parallel for") for (int i = 0; i < (count); i++)
enum { LONG = 400000 };
static double sums[1 << 12];

// CHECK: first_middle_and_last_are_empty: 1, then 2
void first_middle_and_last_are_empty(int size) {
  int length[9] = {[1] = size, [7] = size};
  EACH(9) for (int j = 0; j < length[i]; j++) sums[i] += j;
}

// CHECK: rows_out_of_order: 1, then 2
void rows_out_of_order(int size) {
  int start[10] = {[1] = size, [7] = size};
  EACH(9) for (int j = start[i]; j < start[i + 1]; j++) sums[i] += j;
}

// CHECK: only_some_remainders: 1, then 2
void only_some_remainders(int size) {
  EACH(9) for (int j = 0; j < i % 4 * size; j++) sums[i] += j;
}

// CHECK: ends_before_half_way: 1, then 2
void ends_before_half_way(int size) {
  int side = sqrt(size);
  EACH(4) for (int j = 0; j < side; j++) for (int k = 2 * j; k < side; k++) sums[i] += k;
}

// CHECK: runs_once_before_its_test: 1, then 2
void runs_once_before_its_test(int size) {
  int once = size > 0;
  EACH(4) {
    int j = 0;
    do for (int k = 0; k < size; k++) sums[i] += k; while (++j < once);
  }
}

// CHECK: grows_with_each_step: 1, then 2
void grows_with_each_step(int size) {
#pragma omp parallel
  for (int step = 0; step < size; step += 100000) {
#pragma omp for
    for (int i = 0; i < 4; i++)
      for (int j = 0; j < step; j++) sums[i] += j;
  }
}

// CHECK: other_colour: {{[12]}}, then 2
void other_colour(int size) {
  int *volatile hidden = &size, *width = hidden;
  EACH(9) if (i % 2) for (int j = 0; j < *width; j++) sums[i] += j;
}

// CHECK: waits_for_a_small_random_number: 2, then 2
void waits_for_a_small_random_number(int size) {
  unsigned long cut = -1ul / size;
  EACH(9) for (unsigned long x = ~0ul - 2 * i; x > cut; x *= 0xd1342543de82ef95) sums[i]++;
}

// CHECK: searches_by_halves: 1, then 1
void searches_by_halves(int size) {
  EACH(9) for (int low = 0, high = size; low < high; sums[i]++) {
    int middle = (low + high) / 2;
    if (middle < i * 1000) low = middle + 1; else high = middle;
  }
}

// CHECK: searches_by_steps: 2, then 2
void searches_by_steps(int size) {
  EACH(9) for (int low = 0, high = size; low < high; sums[i]++) {
    int middle = (low + high) / 2;
    if (middle < i) high = middle; else low++;
  }
}

// CHECK: long_double_powers: 1, then 2
void long_double_powers(int size) { EACH(size < LONG ? 1 : 100) sums[i] = powl(i, 1.37L); }

// CHECK: long_remainders: 1, then 2
void long_remainders(int size) { EACH(size < LONG ? 2 : 100) sums[i] = fmod(1e300, i + 3); }

// CHECK: one_store_a_page: 1, then 2
void one_store_a_page(int size) {
  long stride = size < LONG ? 1 : 4096;
  char *volatile hidden = calloc(1000, stride), *data = hidden;
  EACH(1000) data[i * stride] += 1;
}

// CHECK: two_stores_a_page: 1, then 2
void two_stores_a_page(int size) {
  static char data[300][4096];
  int rows = size < LONG ? 9 : 300;
#pragma omp parallel for collapse(2)
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < 2; j++) data[i][j] = 1;
}

// CHECK: one_store_a_row: 1, then 2
void one_store_a_row(int size) {
  static char *rows[1000];
  for (int i = 0; i < 1000; i++) rows[i] = malloc(4096);
  EACH(size < LONG ? 9 : 1000) rows[i][0] = 1;
}

static int threads_after(void (*volatile loop)(int), int size) {
  int status;
  if (fork()) return wait(&status), WEXITSTATUS(status);
  loop(size);
  glob_t threads;
  glob("/proc/self/task/*", 0, NULL, &threads);
  _exit(threads.gl_pathc);
}

#define SHOW(loop) printf(#loop ": %d, then %d\n", threads_after(loop, 3), threads_after(loop, LONG))

int main(void) {
  SHOW(first_middle_and_last_are_empty), SHOW(rows_out_of_order), SHOW(only_some_remainders);
  SHOW(ends_before_half_way), SHOW(runs_once_before_its_test), SHOW(grows_with_each_step);
  SHOW(other_colour), SHOW(waits_for_a_small_random_number);
  SHOW(searches_by_halves), SHOW(searches_by_steps);
  SHOW(long_double_powers), SHOW(long_remainders), SHOW(one_store_a_page);
  SHOW(two_stores_a_page), SHOW(one_store_a_row);
}
