void three_components(int n, double *mean, const double *coordinates) {
#pragma omp parallel for
  for (int axis = 0; axis < 3; axis++) {
    double sum = 0;
    for (int i = 0; i < n; i++)
      sum += coordinates[axis * n + i];
    mean[axis] = sum / n;
  }
}
