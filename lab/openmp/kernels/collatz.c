void collatz(long n, int *steps) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    int count = 0;
    for (long x = i + 1; x != 1; count++)
      x = x % 2 ? 3 * x + 1 : x / 2;
    steps[i] = count;
  }
}
