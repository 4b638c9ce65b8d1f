// Walks down columns and accumulates in memory, so neighbouring iterations share cache lines.
void gemv_columns(int n, double *y, const double a[n][n], const double *x) {
#pragma omp parallel for
  for (int j = 0; j < n; j++) {
    y[j] = 0;
    for (int i = 0; i < n; i++)
      y[j] += a[i][j] * x[i];
  }
}
