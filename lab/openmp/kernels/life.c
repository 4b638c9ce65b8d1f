// Conway's game on a torus.
void life(int n, unsigned char *next, const unsigned char *cells) {
#pragma omp parallel for collapse(2)
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      int alive = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
          alive += cells[(y + dy + n) % n * n + (x + dx + n) % n];
      next[y * n + x] = alive == 3 || (alive == 4 && cells[y * n + x]);
    }
}
