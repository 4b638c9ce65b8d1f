#include <math.h>

void great_circle(long n, double *distance, const double *latitude, const double *longitude) {
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double north = sin((latitude[i] - 0.9) / 2), east = sin(longitude[i] / 2);
    distance[i] = 2 * 6371 * asin(sqrt(north * north + cos(0.9) * cos(latitude[i]) * east * east));
  }
}
