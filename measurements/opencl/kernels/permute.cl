kernel void permute(global float *out, global const float *in, global const int *destination) {
  size_t i = get_global_id(0);
  out[destination[i]] = in[i];
}
