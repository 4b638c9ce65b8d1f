static int is_prime(int x) {
  for (int divisor = 2; divisor * divisor <= x; divisor++)
    if (x % divisor == 0)
      return 0;
  return x > 1;
}

void trial_division(int n, unsigned char *prime) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    prime[i] = is_prime(i);
}
