void twenty_filters(int n, float *out, const float *signal) {
#pragma omp parallel for
  for (int band = 0; band < 20; band++) {
    float state = 0, gain = 1.0f / (band + 2);
    for (int t = 0; t < n; t++)
      out[band * n + t] = state += gain * (signal[t] - state);
  }
}
