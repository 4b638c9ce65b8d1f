// auspex launch: group_scan[n](out int[n], in int[n] = random(100), local int[group])

kernel void group_scan(global int *out, global const int *in, local int *partial) {
  int item = get_local_id(0), sum = in[get_global_id(0)];
  for (int stride = 1; stride < get_local_size(0); stride *= 2) {
    partial[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item >= stride)
      sum += partial[item - stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = sum;
}
