// auspex launch: group_sort[n](out int[n], in int[n] = random(1e9), local int[group])

// A bitonic network over each group's keys.
kernel void group_sort(global int *out, global const int *in, local int *keys) {
  int item = get_local_id(0), key = in[get_global_id(0)];
  for (int run = 2; run <= get_local_size(0); run *= 2)
    for (int stride = run / 2; stride > 0; stride /= 2) {
      keys[item] = key;
      barrier(CLK_LOCAL_MEM_FENCE);
      int other = keys[item ^ stride];
      key = !(item & run) == !(item & stride) ? min(key, other) : max(key, other);
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  out[get_global_id(0)] = key;
}
