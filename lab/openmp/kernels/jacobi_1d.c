void jacobi_1d(int n, double *out, const double *in) {
#pragma omp parallel for
  for (int i = 1; i < n - 1; i++)
    out[i] = 0.25 * in[i - 1] + 0.5 * in[i] + 0.25 * in[i + 1];
}
