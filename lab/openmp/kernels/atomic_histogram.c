void atomic_histogram(int n, unsigned *bins, const unsigned char *pixels) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    bins[pixels[i]]++;
  }
}
