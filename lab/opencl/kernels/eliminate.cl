// auspex launch: eliminate[n, n](inout float[n * n], in float[n], in float[n])

// The update of one step of Gaussian elimination.
kernel void eliminate(global float *a, global const float *factor, global const float *pivot_row) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
  if (x > 0 && y > 0)
    a[y * n + x] -= factor[y] * pivot_row[x];
}
