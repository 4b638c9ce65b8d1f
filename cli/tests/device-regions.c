// Between regions that work, one crashes on the device and one hangs on the host.

#include <omp.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int n = atoi(argv[1]);
  float *x = calloc(n, sizeof *x), *y = calloc(n, sizeof *y);
#pragma omp target teams distribute parallel for map(to : x[:n]) map(tofrom : y[:n])
  for (int i = 0; i < n; i++) y[i] += x[i];
#pragma omp target
  if (!omp_is_initial_device()) __builtin_trap();
#pragma omp target
  for (volatile int is_stuck = omp_is_initial_device(); is_stuck;) {}
#pragma omp target data map(to : x[:n])
  {
#pragma omp target teams distribute parallel for map(to : x[:n]) map(tofrom : y[:n])
    for (int i = 0; i < n; i++) y[i] += x[i];
#pragma omp target teams distribute parallel for nowait
    for (int i = 0; i < n; i++) x[i] *= 2;
#pragma omp taskwait
  }
}
