// auspex launch: laplace[n, n](out float[n * n], in float[n * n])

kernel void laplace(global float *out, global const float *in) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0), p = y * n + x;
  bool inside = x > 0 && y > 0 && x < n - 1 && y < n - 1;
  out[p] = inside ? 0.25f * (in[p - 1] + in[p + 1] + in[p - n] + in[p + n]) : in[p];
}
