void binary_search(int n, int *position, const double *sorted, const double *query) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int low = 0, high = n;
    while (low < high) {
      int middle = low + (high - low) / 2;
      if (sorted[middle] < query[i])
        low = middle + 1;
      else
        high = middle;
    }
    position[i] = low;
  }
}
