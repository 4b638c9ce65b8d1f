// Two upper triangular matrices: the work of a row falls quadratically.
void upper_product(long n, double *c, const double *a, const double *b) {
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    for (long j = i; j < n; j++) {
      double sum = 0;
      for (long k = i; k <= j; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
