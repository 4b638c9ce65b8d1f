// The midpoint rule: no memory traffic at all.
void integrate(long n, double *result) {
  double sum = 0, width = 1.0 / n;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++) {
    double x = (i + 0.5) * width;
    sum += x / (1 + x * x * x);
  }
  *result = sum * width;
}
