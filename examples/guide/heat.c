// Spreads heat along a rod, whose length is the argument.
#include <stdio.h>
#include <stdlib.h>

static void step(int length, const double *restrict from, double *restrict to) {
#pragma omp parallel for
  for (int i = 1; i < length - 1; i++) to[i] = (from[i - 1] + 2 * from[i] + from[i + 1]) / 4;
}

int main(int argc, char **argv) {
  int length = argc == 2 ? atoi(argv[1]) : 0;
  if (length < 3) return 2;
  double *rod = calloc(length, sizeof *rod), *next = calloc(length, sizeof *next);
  if (!rod || !next) return 1;
  rod[length / 2] = 100;
  for (int time = 0; time < 100; time++) {
    step(length, rod, next);
    step(length, next, rod);
  }
  printf("%.3f\n", rod[length / 2]);
}
