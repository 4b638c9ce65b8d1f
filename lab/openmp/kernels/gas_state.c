#include <math.h>

void gas_state(int n, double *pressure, double *sound, const double *density,
               const double *entropy) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double p = entropy[i] * pow(density[i], 1.4);
    pressure[i] = p < 1e-3 ? 1e-3 : p;
    sound[i] = sqrt(1.4 * pressure[i] / density[i]);
  }
}
