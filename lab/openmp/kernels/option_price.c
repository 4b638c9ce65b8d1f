#include <math.h>

static double normal_cdf(double x) { return 0.5 * erfc(-x * M_SQRT1_2); }

// A European call by Black-Scholes.
void option_price(int n, double *price, const double *spot, const double *strike,
                  const double *years) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    double spread = 0.3 * sqrt(years[i] + 0.5), discount = exp(-0.02 * (years[i] + 0.5));
    double d = log((spot[i] + 1) / ((strike[i] + 1) * discount)) / spread + spread / 2;
    price[i] = (spot[i] + 1) * normal_cdf(d) - (strike[i] + 1) * discount * normal_cdf(d - spread);
  }
}
