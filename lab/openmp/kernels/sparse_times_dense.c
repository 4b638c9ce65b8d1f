void sparse_times_dense(int n, double (*y)[8], const int *start, const int *column,
                        const double *value, const double (*x)[8]) {
#pragma omp parallel for
  for (int row = 0; row < n; row++) {
    for (int k = 0; k < 8; k++)
      y[row][k] = 0;
    for (int e = start[row]; e < start[row + 1]; e++)
      for (int k = 0; k < 8; k++)
        y[row][k] += value[e] * x[column[e]][k];
  }
}
