// auspex launch: trace_spheres[n, n](int 32, out float[n * n], in float[128])

// How much light passes through translucent spheres; w sets a sphere's radius.
kernel void trace_spheres(int spheres, global float *light, constant float4 *sphere) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
  float3 ray = normalize((float3)(x, y, n));
  float passed = 1;
  for (int s = 0; s < spheres; s++) {
    float3 centre = sphere[s].xyz + (float3)(0, 0, 0.5f), miss = centre - dot(centre, ray) * ray;
    float depth = 0.03f * sphere[s].w - dot(miss, miss);
    if (depth > 0)
      passed *= exp(-4 * sqrt(depth));
  }
  light[y * n + x] = passed;
}
