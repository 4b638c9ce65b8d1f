void saxpby(int n, float *y, const float *x) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    y[i] = 1.25f * x[i] + 0.5f * y[i];
}
