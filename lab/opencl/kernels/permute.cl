// auspex launch: permute[n](out float[n], in float[n], in int[n] = i * 104729 % n)

kernel void permute(global float *out, global const float *in, global const int *destination) {
  size_t i = get_global_id(0);
  out[destination[i]] = in[i];
}
