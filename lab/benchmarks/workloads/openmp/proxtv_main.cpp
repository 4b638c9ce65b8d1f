// proxtv SIDE IMAGES: removes noise from square images by total variation, with the proximal
// Dykstra method.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <omp.h>
#include <vector>

#include "TVopt.h"

static std::vector<double> noisy_disc(int side) {
  const double centre_x = side * drand48(), centre_y = side * drand48(), radius = side / 3.;
  std::vector<double> image;
  for (int y = 0; y < side; y++)
    for (int x = 0; x < side; x++)
      image.push_back((hypot(x - centre_x, y - centre_y) < radius) + 0.5 * drand48());
  return image;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  const int side = atoi(argv[1]), threads = omp_get_max_threads();
  int shape[] = {side, side};
  double weights[] = {0.15, 0.15}, norms[] = {1, 1}, axes[] = {1, 2};
  for (int images = atoi(argv[2]); images > 0; images--) {
    std::vector<double> noisy = noisy_disc(side), clean(noisy.size());
    if (!PD2_TV(noisy.data(), weights, norms, axes, clean.data(), nullptr, shape, 2, 2, threads,
                /*maxIters=*/0))
      return 1;
    printf("%a\n", std::inner_product(clean.begin(), clean.end(), clean.begin(), 0.));
  }
}
