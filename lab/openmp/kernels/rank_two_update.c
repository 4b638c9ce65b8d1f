void rank_two_update(int n, double a[n][n], const double *u, const double *v) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] += u[i] * v[j] + v[i] * u[j];
}
