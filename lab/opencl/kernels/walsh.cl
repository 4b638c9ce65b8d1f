// auspex launch: walsh[n](out float[n], in float[n], local float[group])

// The Walsh-Hadamard transform of each group's values.
kernel void walsh(global float *out, global const float *in, local float *shared) {
  int item = get_local_id(0);
  float value = in[get_global_id(0)];
  for (int stride = 1; stride < get_local_size(0); stride *= 2) {
    shared[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = shared[item ^ stride] + (item & stride ? -value : value);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = value;
}
