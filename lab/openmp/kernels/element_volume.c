// Tetrahedra of an unstructured mesh.
void element_volume(int n, double *volume, const int (*corner)[4], const double *x, const double *y,
                    const double *z) {
#pragma omp parallel for
  for (int e = 0; e < n; e++) {
    double dx[3], dy[3], dz[3];
    for (int k = 0; k < 3; k++) {
      dx[k] = x[corner[e][k]] - x[corner[e][3]];
      dy[k] = y[corner[e][k]] - y[corner[e][3]];
      dz[k] = z[corner[e][k]] - z[corner[e][3]];
    }
    volume[e] = (dx[0] * (dy[1] * dz[2] - dy[2] * dz[1]) + dx[1] * (dy[2] * dz[0] - dy[0] * dz[2]) +
                 dx[2] * (dy[0] * dz[1] - dy[1] * dz[0])) / 6;
  }
}
