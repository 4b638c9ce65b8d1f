// One round of connected components by label propagation.
void smallest_label(int n, int *next, const int *start, const int *neighbour, const int *label) {
#pragma omp parallel for
  for (int v = 0; v < n; v++) {
    int smallest = label[v];
    for (int e = start[v]; e < start[v + 1]; e++)
      if (label[neighbour[e]] < smallest)
        smallest = label[neighbour[e]];
    next[v] = smallest;
  }
}
