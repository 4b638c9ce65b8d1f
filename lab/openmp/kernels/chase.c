// Dependent loads: bound by latency, not bandwidth.
void chase(int n, int *end, const int *next) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int node = i;
    for (int hop = 0; hop < 12; hop++)
      node = next[node];
    end[i] = node;
  }
}
