// auspex launch: fourier[n](out float[2 * n], in float[n])

kernel void fourier(global float2 *spectrum, global const float *signal) {
  int k = get_global_id(0), n = get_global_size(0);
  float2 sum = 0;
  for (int t = 0, phase = 0; t < n; t++, phase = (phase + k) % n) {
    float angle = 2 * M_PI_F * phase / n;
    sum += signal[t] * (float2)(cos(angle), -sin(angle));
  }
  spectrum[k] = sum;
}
