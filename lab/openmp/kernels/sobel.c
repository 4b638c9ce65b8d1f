#include <stdlib.h>

void sobel(int n, unsigned char *edges, const unsigned char *image) {
#pragma omp parallel for
  for (int y = 1; y < n - 1; y++)
    for (int x = 1; x < n - 1; x++) {
      const unsigned char *p = image + y * n + x;
      int across = p[1 - n] + 2 * p[1] + p[1 + n] - p[-1 - n] - 2 * p[-1] - p[n - 1];
      int down = p[n - 1] + 2 * p[n] + p[n + 1] - p[-n - 1] - 2 * p[-n] - p[1 - n];
      int strength = abs(across) + abs(down);
      edges[y * n + x] = strength > 255 ? 255 : strength;
    }
}
