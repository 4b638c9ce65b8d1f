// auspex launch: potential_map[n, n](int 64, out float[n * n], in float[256])

// The electrostatic potential on a plane; w is an atom's charge.
kernel void potential_map(int atoms, global float *potential, constant float4 *atom) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
  float sum = 0;
  for (int a = 0; a < atoms; a++) {
    float dx = (float)x / n - atom[a].x, dy = (float)y / n - atom[a].y;
    sum += atom[a].w / sqrt(dx * dx + dy * dy + atom[a].z);
  }
  potential[y * n + x] = sum;
}
