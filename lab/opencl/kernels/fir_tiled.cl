// auspex launch: fir_tiled[n](out float[n], in float[n + 64], in float[64],
//     local float[group + 64])

kernel void fir_tiled(global float *out, global const float *signal, constant float *weight,
                      local float *window) {
  int item = get_local_id(0), items = get_local_size(0), first = get_group_id(0) * items;
  for (int k = item; k < items + 64; k += items)
    window[k] = signal[first + k];
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int t = 0; t < 64; t++)
    sum += weight[t] * window[item + t];
  out[first + item] = sum;
}
