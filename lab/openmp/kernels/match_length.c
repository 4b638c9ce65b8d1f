void match_length(long n, int *length, const char *text, const char *pattern) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    int k = 0;
    while (k < 64 && text[i + k] == pattern[k])
      k++;
    length[i] = k;
  }
}
