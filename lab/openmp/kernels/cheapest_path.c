// One row of a dynamic program over a grid.
void cheapest_path(int n, int *next, const int *previous, const int *cost) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int best = previous[i];
    if (i > 0 && previous[i - 1] < best)
      best = previous[i - 1];
    if (i < n - 1 && previous[i + 1] < best)
      best = previous[i + 1];
    next[i] = best + cost[i];
  }
}
