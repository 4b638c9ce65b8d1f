void copy(long n, double *to, const double *from) {
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    to[i] = from[i];
}
