// auspex launch: matmul_tiled[n, n](out float[n * n], in float[n * n], in float[n * n],
//     local float[group], local float[group])

kernel void matmul_tiled(global float *c, global const float *a, global const float *b,
                         local float *a_tile, local float *b_tile) {
  int column = get_global_id(0), row = get_global_id(1), n = get_global_size(0);
  int x = get_local_id(0), y = get_local_id(1), side = get_local_size(0);
  float sum = 0;
  for (int first = 0; first < n; first += side) {
    a_tile[y * side + x] = a[row * n + first + x];
    b_tile[y * side + x] = b[(first + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < side; k++)
      sum += a_tile[y * side + k] * b_tile[k * side + x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}
