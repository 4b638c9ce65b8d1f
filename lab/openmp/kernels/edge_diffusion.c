// Smooths an image, less so across edges.
void edge_diffusion(int n, float *out, const float *image) {
#pragma omp parallel for
  for (int y = 1; y < n - 1; y++)
    for (int x = 1; x < n - 1; x++) {
      int p = y * n + x, neighbours[] = {p - n, p - 1, p + 1, p + n};
      float flow = 0;
      for (int k = 0; k < 4; k++) {
        float step = image[neighbours[k]] - image[p];
        flow += step / (1 + 16 * step * step);
      }
      out[p] = image[p] + 0.2f * flow;
    }
}
