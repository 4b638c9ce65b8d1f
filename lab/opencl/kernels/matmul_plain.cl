// auspex launch: matmul_plain[n, n](out float[n * n], in float[n * n], in float[n * n])

kernel void matmul_plain(global float *c, global const float *a, global const float *b) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
  float sum = 0;
  for (int k = 0; k < n; k++)
    sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}
