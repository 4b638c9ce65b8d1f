void gemv(long n, double *y, const double *a, const double *x) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long j = 0; j < n; j++)
      sum += a[i * n + j] * x[j];
    y[i] = sum;
  }
}
