// auspex launch: convolve[n, n](int 5, out float[n * n], in float[n * n], in float[121])

kernel void convolve(int radius, global float *out, global const float *in, constant float *weight) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0), k = 0;
  float sum = 0;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++)
      sum += weight[k++] * in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
  out[y * n + x] = sum;
}
