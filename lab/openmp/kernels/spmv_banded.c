void spmv_banded(int n, double *y, const int *start, const int *column, const double *value,
                 const double *x) {
#pragma omp parallel for
  for (int row = 0; row < n; row++) {
    double sum = 0;
    for (int e = start[row]; e < start[row + 1]; e++)
      sum += value[e] * x[column[e]];
    y[row] = sum;
  }
}
