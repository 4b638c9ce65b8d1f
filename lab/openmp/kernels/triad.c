void triad(long n, double *out, const double *a, const double *b) {
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    out[i] = a[i] + 2.5 * b[i];
}
