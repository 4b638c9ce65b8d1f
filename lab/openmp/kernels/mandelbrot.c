void mandelbrot(int n, int *steps) {
#pragma omp parallel for
  for (int row = 0; row < n; row++)
    for (int column = 0; column < n; column++) {
      double cx = 3.0 * column / n - 2, cy = 3.0 * row / n - 1.5, x = 0, y = 0;
      int step = 0;
      for (; step < 200 && x * x + y * y < 4; step++) {
        double next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
      }
      steps[row * n + column] = step;
    }
}
