// auspex launch: nbody[n](out float[4 * n], in float[4 * n])

// All pairs; w is a body's mass.
kernel void nbody(global float4 *acceleration, global const float4 *body) {
  int i = get_global_id(0), n = get_global_size(0);
  float3 sum = 0;
  for (int j = 0; j < n; j++) {
    float3 gap = body[j].xyz - body[i].xyz;
    float inverse = rsqrt(dot(gap, gap) + 1e-3f);
    sum += gap * body[j].w * inverse * inverse * inverse;
  }
  acceleration[i] = (float4)(sum, 0);
}
