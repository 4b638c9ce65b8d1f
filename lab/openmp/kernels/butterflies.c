// One radix-2 pass of an FFT.
void butterflies(long n, double (*out)[2], const double (*in)[2], const double (*twiddle)[2]) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double re = in[i + n][0] * twiddle[i][0] - in[i + n][1] * twiddle[i][1];
    double im = in[i + n][0] * twiddle[i][1] + in[i + n][1] * twiddle[i][0];
    out[2 * i][0] = in[i][0] + re;
    out[2 * i][1] = in[i][1] + im;
    out[2 * i + 1][0] = in[i][0] - re;
    out[2 * i + 1][1] = in[i][1] - im;
  }
}
