// The potential at each point of the charges before it, softened.
void triangular_loop(int n, double *potential, const double *place, const double *charge) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < i; j++) {
      double gap = place[i] - place[j];
      sum += charge[j] / (1 + gap * gap);
    }
    potential[i] = sum;
  }
}
