// Solves one tridiagonal system a row, as an alternating-direction step does.
void tridiagonal_lines(int n, double x[n][n], double upper[n][n], const double rhs[n][n]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    upper[i][0] = -0.25;
    x[i][0] = rhs[i][0] / 4;
    for (int j = 1; j < n; j++) {
      double pivot = 1 / (4 + upper[i][j - 1]);
      upper[i][j] = -pivot;
      x[i][j] = (rhs[i][j] + x[i][j - 1]) * pivot;
    }
    for (int j = n - 2; j >= 0; j--)
      x[i][j] -= upper[i][j] * x[i][j + 1];
  }
}
