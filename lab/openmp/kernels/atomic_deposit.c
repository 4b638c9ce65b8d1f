// Each particle shares its charge between the two nearest grid points.
void atomic_deposit(int n, double *grid, const double *position) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double x = position[i] * (n - 1);
    int cell = (int)x;
#pragma omp atomic
    grid[cell] += cell + 1 - x;
#pragma omp atomic
    grid[cell + 1] += x - cell;
  }
}
