#include <math.h>

// The Courant limit of a hydrodynamics code.
void time_step(int n, double *result, const double *length, const double *sound,
               const double *compression) {
  double shortest = 1e30;
#pragma omp parallel for reduction(min : shortest)
  for (int i = 0; i < n; i++) {
    double speed = sound[i] * sound[i];
    if (compression[i] > 0.5)
      speed += 4 * length[i] * length[i] * compression[i];
    double limit = length[i] / sqrt(speed);
    if (limit < shortest)
      shortest = limit;
  }
  *result = shortest;
}
