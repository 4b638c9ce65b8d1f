// auspex launch: group_sum[n](out float[n / group], in float[n], local float[group])

kernel void group_sum(global float *sums, global const float *in, local float *partial) {
  int item = get_local_id(0);
  partial[item] = in[get_global_id(0)];
  for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < stride)
      partial[item] += partial[item + stride];
  }
  if (item == 0)
    sums[get_group_id(0)] = partial[0];
}
