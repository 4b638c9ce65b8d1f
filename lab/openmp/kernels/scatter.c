void scatter(long n, double *out, const double *in, const int *permutation) {
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    out[permutation[i]] = in[i];
}
