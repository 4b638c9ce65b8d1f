// The last stage of a Runge-Kutta step: six streams at once.
void blend_five(int n, double *out, const double *y, const double *k1, const double *k2,
                const double *k3, const double *k4) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    out[i] = y[i] + 0.01 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
}
