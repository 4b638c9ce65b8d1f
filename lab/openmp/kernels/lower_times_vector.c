void lower_times_vector(int n, double *y, const double *lower, const double *x) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j <= i; j++)
      sum += lower[i * n + j] * x[j];
    y[i] = sum;
  }
}
