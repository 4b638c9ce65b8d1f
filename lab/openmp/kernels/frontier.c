// A bottom-up step of breadth-first search: depth 0 is unvisited, and 1 is the frontier.
void frontier(int n, unsigned char *reached, const int *start, const int *neighbour,
              const unsigned char *depth) {
#pragma omp parallel for
  for (int v = 0; v < n; v++) {
    reached[v] = 0;
    if (depth[v] != 0)
      continue;
    for (int e = start[v]; e < start[v + 1]; e++)
      if (depth[neighbour[e]] == 1) {
        reached[v] = 1;
        break;
      }
  }
}
