#include <math.h>

void gelu(long n, float *out, const float *x) {
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    out[i] = 0.5f * x[i] * (1 + tanhf(0.7979f * (x[i] + 0.0447f * x[i] * x[i] * x[i])));
}
