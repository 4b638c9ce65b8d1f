void page_rank(int n, double *next, const int *start, const int *source, const double *share) {
#pragma omp parallel for
  for (int page = 0; page < n; page++) {
    double incoming = 0;
    for (int e = start[page]; e < start[page + 1]; e++)
      incoming += share[source[e]];
    next[page] = 0.15 / n + 0.85 * incoming;
  }
}
