// auspex launch: transpose_plain[n, n](out float[n * n], in float[n * n])

kernel void transpose_plain(global float *out, global const float *in) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
  out[x * n + y] = in[y * n + x];
}
