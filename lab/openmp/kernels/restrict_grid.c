// Multigrid restriction by full weighting.
void restrict_grid(long n, double *coarse, const double *fine) {
  long w = 2 * n + 1;
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      const double *p = fine + (2 * i + 1) * w + 2 * j + 1;
      coarse[i * n + j] = p[0] / 4 + (p[-1] + p[1] + p[-w] + p[w]) / 8 +
                          (p[-w - 1] + p[-w + 1] + p[w - 1] + p[w + 1]) / 16;
    }
}
