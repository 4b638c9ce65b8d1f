// auspex launch: heat_columns[n, n](out float[n * n * n], in float[n * n * n])

// A 3D stencil in which each item walks one column.
kernel void heat_columns(global float *out, global const float *t) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0), plane = n * n;
  for (int z = 0; z < n; z++) {
    int p = z * plane + y * n + x;
    if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1)
      out[p] = t[p];
    else
      out[p] = 0.4f * t[p] +
               0.1f * (t[p - 1] + t[p + 1] + t[p - n] + t[p + n] + t[p - plane] + t[p + plane]);
  }
}
