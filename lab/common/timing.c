#include "timing.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

double now_ns(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e9 + t.tv_nsec;
}

static int ascending(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double median(double *values, int count) {
  qsort(values, count, sizeof *values, ascending);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

Summary summarise(double *samples, int count) {
  double middle = median(samples, count);
  for (int i = 0; i < count; i++)
    samples[i] = fabs(samples[i] - middle);
  return (Summary){middle, median(samples, count) / middle};
}
