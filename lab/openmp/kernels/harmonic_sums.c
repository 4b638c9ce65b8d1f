// Iteration i takes n / (i + 1) steps, as in a sieve.
void harmonic_sums(long n, double *out, const double *spectrum) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long j = i; j < n; j += i + 1)
      sum += spectrum[j];
    out[i] = sum;
  }
}
