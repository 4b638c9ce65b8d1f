void gather(int n, double *out, const double *in, const int *from) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    out[i] = in[from[i]];
}
