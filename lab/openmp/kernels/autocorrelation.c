void autocorrelation(int n, float *out, const float *signal) {
#pragma omp parallel for
  for (int lag = 0; lag < n; lag++) {
    float sum = 0;
    for (int t = 0; t < n - lag; t++)
      sum += signal[t] * signal[t + lag];
    out[lag] = sum;
  }
}
