// auspex launch: bilateral[n, n](out float[n * n], in float[n * n])

kernel void bilateral(global float *out, global const float *in) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
  float centre = in[y * n + x], sum = 0, total = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++) {
      float value = in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
      float weight = exp(-0.2f * (dx * dx + dy * dy) - 8 * (value - centre) * (value - centre));
      sum += weight * value;
      total += weight;
    }
  out[y * n + x] = sum / total;
}
