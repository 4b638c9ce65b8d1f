#include <math.h>

void pair_distances(int n, double *distance, const double (*p)[3]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) {
      double x = p[i][0] - p[j][0], y = p[i][1] - p[j][1], z = p[i][2] - p[j][2];
      distance[i * n + j] = sqrt(x * x + y * y + z * z);
    }
}
