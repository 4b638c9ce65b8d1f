// One step of Floyd-Warshall.
void relax_paths(int n, int *next, const int *distance) {
  int via = n / 2;
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      int detour = distance[i * n + via] + distance[via * n + j];
      next[i * n + j] = detour < distance[i * n + j] ? detour : distance[i * n + j];
    }
}
