#include <math.h>

// Newton's method on Kepler's equation, until it converges.
void kepler(int n, double *anomaly, const double *mean, const double *eccentricity) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double e = 0.95 * eccentricity[i], x = 3, step = 1;
    for (int k = 0; k < 50 && fabs(step) > 1e-12; k++) {
      step = (x - e * sin(x) - mean[i]) / (1 - e * cos(x));
      x -= step;
    }
    anomaly[i] = x;
  }
}
