void fill(int n, double *out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    out[i] = 1.5;
}
