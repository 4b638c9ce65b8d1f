void fir(int n, int taps, float *out, const float *signal, const float *weight) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int t = 0; t < taps; t++)
      sum += weight[t] * signal[i + t];
    out[i] = sum;
  }
}
