// The 5 by 5 blocks of an implicit flow solver.
void block_multiply(int n, double (*c)[5][5], const double (*a)[5][5], const double (*b)[5][5]) {
#pragma omp parallel for
  for (int block = 0; block < n; block++)
    for (int i = 0; i < 5; i++)
      for (int j = 0; j < 5; j++) {
        double sum = 0;
        for (int k = 0; k < 5; k++)
          sum += a[block][i][k] * b[block][k][j];
        c[block][i][j] = sum;
      }
}
