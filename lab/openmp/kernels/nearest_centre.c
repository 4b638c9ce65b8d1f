// The assignment step of k-means.
void nearest_centre(int n, int clusters, int features, int *label, const float *points,
                    const float *centres) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float best = 1e30f;
    for (int c = 0; c < clusters; c++) {
      float distance = 0;
      for (int f = 0; f < features; f++) {
        float gap = points[i * features + f] - centres[c * features + f];
        distance += gap * gap;
      }
      if (distance < best) {
        best = distance;
        label[i] = c;
      }
    }
  }
}
