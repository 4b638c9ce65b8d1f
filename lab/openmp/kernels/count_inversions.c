void count_inversions(int n, double *result, const int *keys) {
  long count = 0;
#pragma omp parallel for reduction(+ : count)
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++)
      count += keys[i] > keys[j];
  *result = count;
}
