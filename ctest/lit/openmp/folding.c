// A smaller team takes whole blocks of the full one, even where they are of two sizes. A build for a
// sweep lets this program pick the team.
// RUN: env AUSPEX_SURVEY=openmp clang -O2 -fopenmp -fpass-plugin=%{plugin} %s -o %t
// RUN: env OMP_WAIT_POLICY=passive %t

#include <assert.h>
#include <omp.h>

enum { SMALLER_TEAMS = 1 << 8, MOST = 40 };
static int full, smaller, owner[MOST], place[MOST], shrunk;

int __auspex_region_begin(const char *region, double work, double trips, int allowed) {
  if (allowed & SMALLER_TEAMS) omp_set_num_threads(smaller), shrunk++;
  return 0;
}

void __auspex_region_end(void) { omp_set_num_threads(full); }

static void check(int n) {
  int count, last = -1;
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) owner[i] = omp_get_thread_num();
#pragma omp parallel for schedule(static) private(count) lastprivate(last)
  for (int i = 0; i < n; i++) {
    if (i == 0 || owner[i] != owner[i - 1]) count = 1000 * owner[i];
    place[i] = count++, last = i;
  }
  assert(last == n - 1);
  for (int i = 0; i < n; i++)
    assert(place[i] == (i && owner[i] == owner[i - 1] ? place[i - 1] + 1 : 1000 * owner[i]));
}

int main(void) {
  int calls = 0;
  for (full = 2; full <= 7; full++)
    for (smaller = 1; smaller <= full; smaller++)
      for (int n = 1; n < MOST; n += 3) omp_set_num_threads(full), check(n), calls++;
  assert(shrunk == calls);
}
