void bucket_counts(int n, int *result, const unsigned *keys) {
  int counts[64] = {0};
#pragma omp parallel for reduction(+ : counts)
  for (int i = 0; i < n; i++)
    counts[keys[i] % 64]++;
  for (int b = 0; b < 64; b++)
    result[b] = counts[b];
}
