// auspex launch: vector_add[n](out float[n], in float[n], in float[n])

kernel void vector_add(global float *out, global const float *a, global const float *b) {
  size_t i = get_global_id(0);
  out[i] = a[i] + b[i];
}
