void short_cheap_loop(int n, double *position, const double *velocity) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    position[i] += 0.01 * velocity[i];
}
