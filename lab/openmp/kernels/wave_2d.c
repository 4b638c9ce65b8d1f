// Fourth order in space, second in time.
void wave_2d(int n, float *next, const float *now, const float *before, const float *speed) {
#pragma omp parallel for
  for (int y = 2; y < n - 2; y++)
    for (int x = 2; x < n - 2; x++) {
      int p = y * n + x;
      float inner = now[p - 1] + now[p + 1] + now[p - n] + now[p + n];
      float outer = now[p - 2] + now[p + 2] + now[p - 2 * n] + now[p + 2 * n];
      next[p] = 2 * now[p] - before[p] + speed[p] * (1.333f * inner - 0.083f * outer - 5 * now[p]);
    }
}
