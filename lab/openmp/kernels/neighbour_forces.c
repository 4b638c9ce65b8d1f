// Softened Lennard-Jones forces over a neighbour list, with a cut-off.
void neighbour_forces(int n, double (*force)[3], const double (*p)[3], const int (*list)[16]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double fx = 0, fy = 0, fz = 0;
    for (int k = 0; k < 16; k++) {
      const double *other = p[list[i][k]];
      double x = p[i][0] - other[0], y = p[i][1] - other[1], z = p[i][2] - other[2];
      double square = x * x + y * y + z * z + 0.1;
      if (square < 0.6) {
        double sixth = 1 / (square * square * square), pull = sixth * (sixth - 0.5) / square;
        fx += pull * x, fy += pull * y, fz += pull * z;
      }
    }
    force[i][0] = fx, force[i][1] = fy, force[i][2] = fz;
  }
}
