void iota(int n, int *out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    out[i] = i;
}
