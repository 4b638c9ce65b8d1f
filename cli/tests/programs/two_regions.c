// Fails if its argument is its number of threads. Notes each run in "runs".
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static void fill(int n, double *out, double value) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    out[i] = value;
}

int main(int count, char **arguments) {
  FILE *runs = fopen("runs", "a");
  fprintf(runs, "%s\n", getenv("OMP_PLACES"));
  fclose(runs);
  if (count > 1 && atoi(arguments[1]) == omp_get_max_threads()) {
    puts("unlucky team");
    return 3;
  }
  double data[100], sum = 0;
  long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7;
  for (int round = 0; round < 5; round++)
    fill(100, data, round);
#pragma omp parallel for reduction(+ : sum) schedule(dynamic) firstprivate(a, b, c)
  for (int i = 0; i < 100; i++)
    sum += data[i] + a + b + c + d + e + f + g;
  return sum != 3200;
}
