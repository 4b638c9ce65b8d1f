void covariance(int n, double out[n][n], const double centred[n][n]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++) {
      double sum = 0;
      for (int sample = 0; sample < n; sample++)
        sum += centred[sample][i] * centred[sample][j];
      out[i][j] = out[j][i] = sum / (n - 1);
    }
}
