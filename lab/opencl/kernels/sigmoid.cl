// auspex launch: sigmoid[n](out float[n], in float[n])

kernel void sigmoid(global float *out, global const float *in) {
  size_t i = get_global_id(0);
  out[i] = 1 / (1 + exp(-in[i]));
}
