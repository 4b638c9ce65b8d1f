void count_bits(int n, double *result, const unsigned *words) {
  long count = 0;
#pragma omp parallel for reduction(+ : count)
  for (int i = 0; i < n; i++)
    count += __builtin_popcount(words[i]);
  *result = count;
}
