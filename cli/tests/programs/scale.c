// An ordinary OpenMP program, which fails if its loop computes anything else.
#include <stdlib.h>

__attribute__((noinline)) void scale(double *to, const double *from, long count) {
#pragma omp parallel for
  for (long i = 0; i < count; i++)
    to[i] = 2 * from[i];
}

int main(int argc, char **argv) {
  long count = atol(argv[1]);
  double *from = malloc(count * sizeof *from), *to = malloc(count * sizeof *to);
  for (int call = 0; call < 2000; call++) {
    for (long i = 0; i < count; i++)
      from[i] = i + call;
    scale(to, from, count);
    for (long i = 0; i < count; i++)
      if (to[i] != 2 * (i + call))
        return 1;
  }
}
