// The work peaks in the middle of the range.
void polynomial_product(int n, unsigned *product, const unsigned *a, const unsigned *b) {
#pragma omp parallel for
  for (int degree = 0; degree < 2 * n - 1; degree++) {
    int first = degree < n ? 0 : degree - n + 1, last = degree < n ? degree : n - 1;
    unsigned sum = 0;
    for (int k = first; k <= last; k++)
      sum += a[k] * b[degree - k];
    product[degree] = sum;
  }
}
