#include <math.h>

// All pairs; a body is its position and its mass.
void gravity(int n, double (*acceleration)[3], const double (*body)[4]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
      double x = body[j][0] - body[i][0], y = body[j][1] - body[i][1], z = body[j][2] - body[i][2];
      double square = x * x + y * y + z * z + 1e-4, pull = body[j][3] / (square * sqrt(square));
      ax += pull * x, ay += pull * y, az += pull * z;
    }
    acceleration[i][0] = ax, acceleration[i][1] = ay, acceleration[i][2] = az;
  }
}
