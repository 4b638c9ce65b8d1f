#include <math.h>

void dft(int n, double (*spectrum)[2], const double *signal) {
#pragma omp parallel for
  for (int k = 0; k < n; k++) {
    double re = 0, im = 0;
    for (int t = 0; t < n; t++) {
      double angle = 2 * M_PI * k * t / n;
      re += signal[t] * cos(angle);
      im -= signal[t] * sin(angle);
    }
    spectrum[k][0] = re, spectrum[k][1] = im;
  }
}
