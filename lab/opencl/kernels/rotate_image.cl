// auspex launch: rotate_image[n, n](out float[n * n], in float[n * n])

kernel void rotate_image(global float *out, global const float *in) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
  float u = clamp(0.875f * x + 0.5f * y - 0.1875f * n, 0.0f, n - 2.0f);
  float v = clamp(0.875f * y - 0.5f * x + 0.3125f * n, 0.0f, n - 2.0f);
  int left = u, top = v, p = top * n + left;
  out[y * n + x] = mix(mix(in[p], in[p + 1], u - left), mix(in[p + n], in[p + n + 1], u - left), v - top);
}
