void heat_3d(int n, double out[n][n][n], const double t[n][n][n]) {
#pragma omp parallel for
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      for (int k = 1; k < n - 1; k++)
        out[i][j][k] = 0.4 * t[i][j][k] + 0.1 * (t[i - 1][j][k] + t[i + 1][j][k] + t[i][j - 1][k] +
                                                 t[i][j + 1][k] + t[i][j][k - 1] + t[i][j][k + 1]);
}
