static unsigned gcd(unsigned a, unsigned b) { return b ? gcd(b, a % b) : a; }

void euclid(int n, unsigned *out, const unsigned *a, const unsigned *b) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    out[i] = gcd(a[i], b[i]);
}
