#include <math.h>

// Only the last tenth of the range is expensive.
void absorbing_layer(int n, double *out, const double *field) {
  int edge = n - n / 10;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double depth = (double)(i - edge) / n;
    out[i] = i < edge ? field[i] : field[i] * exp(-40 * pow(depth, 1.5)) * cos(depth);
  }
}
