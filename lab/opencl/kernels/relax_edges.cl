// auspex launch: relax_edges[n](out int[n], in int[n + 1] = 4 * i + 768 * floor(i / 64),
//     in int[n * 16] = random(n), in int[n] = random(1e9))

// One round of Bellman-Ford with unit weights.
kernel void relax_edges(global int *next, global const int *start, global const int *neighbour,
                        global const int *distance) {
  int v = get_global_id(0), best = distance[v];
  for (int e = start[v]; e < start[v + 1]; e++)
    best = min(best, distance[neighbour[e]] + 1);
  next[v] = best;
}
