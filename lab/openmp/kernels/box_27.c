void box_27(long n, double *out, const double *in) {
#pragma omp parallel for collapse(2)
  for (long i = 1; i < n - 1; i++)
    for (long j = 1; j < n - 1; j++)
      for (long k = 1; k < n - 1; k++) {
        double sum = 0;
        for (int di = -1; di <= 1; di++)
          for (int dj = -1; dj <= 1; dj++)
            for (int dk = -1; dk <= 1; dk++)
              sum += in[((i + di) * n + j + dj) * n + k + dk];
        out[(i * n + j) * n + k] = sum / 27;
      }
}
