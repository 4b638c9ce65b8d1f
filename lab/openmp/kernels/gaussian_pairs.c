#include <math.h>

static double signed_random(unsigned long counter) {
  counter *= 0x9e3779b97f4a7c15;
  counter = (counter ^ counter >> 32) * 0xd6e8feb86659fd93;
  return (counter >> 11) * 0x1p-52 - 1;
}

// Monte Carlo by the polar method, which rejects about a fifth of the pairs.
void gaussian_pairs(long n, double *result) {
  double sum_x = 0, sum_y = 0;
#pragma omp parallel for reduction(+ : sum_x, sum_y)
  for (long i = 0; i < n; i++) {
    double x = signed_random(2 * i + 1), y = signed_random(2 * i + 2), square = x * x + y * y;
    if (square < 1) {
      double scale = sqrt(-2 * log(square) / square);
      sum_x += fabs(x * scale);
      sum_y += fabs(y * scale);
    }
  }
  result[0] = sum_x, result[1] = sum_y;
}
