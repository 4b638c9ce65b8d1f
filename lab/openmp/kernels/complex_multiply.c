void complex_multiply(long n, double (*out)[2], const double (*a)[2], const double (*b)[2]) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    out[i][0] = a[i][0] * b[i][0] - a[i][1] * b[i][1];
    out[i][1] = a[i][0] * b[i][1] + a[i][1] * b[i][0];
  }
}
