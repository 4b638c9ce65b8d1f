void spmv_ell(long n, long width, float *y, const int *column, const float *value, const float *x) {
#pragma omp parallel for
  for (long row = 0; row < n; row++) {
    float sum = 0;
    for (long k = 0; k < width; k++)
      sum += value[k * n + row] * x[column[k * n + row]];
    y[row] = sum;
  }
}
