// auspex launch: triad4[n](out float[4 * n], in float[4 * n], in float[4 * n])

kernel void triad4(global float4 *out, global const float4 *a, global const float4 *b) {
  size_t i = get_global_id(0);
  out[i] = a[i] + 2.5f * b[i];
}
