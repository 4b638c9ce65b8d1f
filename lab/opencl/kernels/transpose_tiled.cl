// auspex launch: transpose_tiled[n, n](out float[n * n], in float[n * n], local float[group])

kernel void transpose_tiled(global float *out, global const float *in, local float *tile) {
  int x = get_local_id(0), y = get_local_id(1), side = get_local_size(0), n = get_global_size(0);
  int left = get_group_id(0) * side, top = get_group_id(1) * side;
  tile[y * side + x] = in[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(left + y) * n + top + x] = tile[x * side + y];
}
