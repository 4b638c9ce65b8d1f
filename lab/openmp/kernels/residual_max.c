#include <math.h>

void residual_max(int n, double *result, const double u[n][n], const double f[n][n]) {
  double worst = 0;
#pragma omp parallel for reduction(max : worst)
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      double r = fabs(f[i][j] + u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - 4 * u[i][j]);
      worst = r > worst ? r : worst;
    }
  *result = worst;
}
