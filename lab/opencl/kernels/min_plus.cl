// auspex launch: min_plus[n, n](out int[n * n], in int[n * n] = random(100000))

// Shortest paths by repeated squaring: one step.
kernel void min_plus(global int *next, global const int *distance) {
  int to = get_global_id(0), from = get_global_id(1), n = get_global_size(0), best = INT_MAX;
  for (int via = 0; via < n; via++)
    best = min(best, distance[from * n + via] + distance[via * n + to]);
  next[from * n + to] = best;
}
