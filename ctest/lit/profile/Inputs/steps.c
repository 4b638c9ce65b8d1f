// A short loop whose work no guard can bound. With an argument, one call of many is far longer.
#include <stdlib.h>

#ifndef STEP
#define STEP x / 3 * 3 - 1
#endif

__attribute__((noinline)) void steps(int n, const int *restrict from, int *restrict counts) {
  double unit = 1;
#pragma omp parallel for firstprivate(unit, n)
  for (int i = 0; i < n; i++) {
    int count = 0;
    for (int x = from[i]; x > 0; x = STEP)
      count += x % 7;
    counts[i] = count * unit;
  }
}

int main(int count, char **arguments) {
  int from[8] = {1, 2, 3, 4, 5, 6, 7, 8}, counts[8];
  for (int call = 0; call < 200; call++) {
    from[0] = count > 1 && call == 150 ? atoi(arguments[1]) : 1;
    steps(8, from, counts);
  }
}
