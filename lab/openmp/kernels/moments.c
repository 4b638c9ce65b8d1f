void moments(int n, double *result, const float *values) {
  double first = 0, second = 0, third = 0;
#pragma omp parallel for reduction(+ : first, second, third)
  for (int i = 0; i < n; i++) {
    double x = values[i];
    first += x;
    second += x * x;
    third += x * x * x;
  }
  result[0] = first, result[1] = second, result[2] = third;
}
