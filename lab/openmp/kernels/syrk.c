void syrk(int n, double c[n][n], const double a[n][n]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i][k] * a[j][k];
      c[i][j] = sum;
    }
}
