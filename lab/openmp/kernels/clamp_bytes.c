void clamp_bytes(long n, unsigned char *out, const unsigned char *in) {
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    out[i] = in[i] < 16 ? 16 : in[i] > 235 ? 235 : in[i];
}
