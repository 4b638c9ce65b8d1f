// A region as the plugin surveys it, whose every call tells the test what the recorder chose.
// usage: surveyed ALLOWED CALLS SIZE...; with 0 calls it goes on while the recorder wants more.
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

int __auspex_region_begin(const char *region, double work, double trips, int allowed);
void __auspex_region_end(void);
int __auspex_region_wants_more(void);

enum { DEFAULT, SERIAL, DYNAMIC_FINE = 4 };
static int allowed;

static void expect(int holds, const char *promise) {
  if (!holds) {
    fprintf(stderr, "broken: %s\n", promise);
    exit(3);
  }
}

static void *must_not_be_recorded(void *unused) {
  expect(__auspex_region_begin("surveyed.c:other#0", 5, 5, 0x1ff) == DEFAULT, "others run as is");
  __auspex_region_end();
  return unused;
}

static void sum_indices(long size) {
  int team = omp_get_max_threads();
  long sum = 0, last = -1;
  int schedule = __auspex_region_begin("surveyed.c:sum_indices#0", 10.0 * size, size, allowed);
  expect(schedule == DEFAULT || allowed >> schedule & 1, "the schedule exists");
  expect(omp_get_max_threads() <= team, "the team does not grow");
  // Otherwise libomp lets a thread steal earlier chunks after the last, which spoils `last`.
#pragma omp parallel for schedule(monotonic : dynamic, 64) reduction(+ : sum) lastprivate(last)
  for (long i = 0; i < size; i++) {
    // The last iteration takes nearly all the time.
    for (int step = 0; i == size - 1 && step < 200000; step++)
      __asm__ volatile("");
    if (i == 0)
      must_not_be_recorded(NULL);
    sum += last = i;
  }
  __auspex_region_end();
  expect(sum == size * (size - 1) / 2 && last == size - 1, "each iteration runs once");
  expect(omp_get_max_threads() == team, "the team is restored");
}

int main(int argc, char **argv) {
  allowed = strtol(argv[1], NULL, 0);
  int calls = atoi(argv[2]);
  FILE *runs = fopen("runs.txt", "a");
  fprintf(runs, "%s\n", argv[3]);
  fclose(runs);
  for (int i = 3; i < argc; i++) {
    // A size that is no number is a file that holds it.
    long size = atol(argv[i]);
    FILE *file = size ? NULL : fopen(argv[i], "r");
    expect(size || (file && fscanf(file, "%ld", &size) == 1), "the size can be read");
    int made = 0;
    do
      sum_indices(size);
    while (calls ? ++made < calls : __auspex_region_wants_more());
  }
  expect(calls || !__auspex_region_wants_more(), "a driver's loop ends");
  pthread_t other;
  pthread_create(&other, NULL, must_not_be_recorded, NULL);
  pthread_join(other, NULL);
}
