// auspex launch: cluster_distance[n](int 32, int 8, out float[n], in float[8 * n], in float[256])

kernel void cluster_distance(int clusters, int features, global float *nearest,
                             global const float *points, global const float *centres) {
  int i = get_global_id(0), n = get_global_size(0);
  float best = MAXFLOAT;
  for (int c = 0; c < clusters; c++) {
    float square = 0;
    for (int f = 0; f < features; f++) {
      float gap = points[f * n + i] - centres[c * features + f];
      square += gap * gap;
    }
    best = square < best ? square : best;
  }
  nearest[i] = best;
}
