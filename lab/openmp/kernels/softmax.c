#include <math.h>

void softmax(int n, float out[n][n], const float in[n][n]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float largest = in[i][0], sum = 0;
    for (int j = 1; j < n; j++)
      largest = fmaxf(largest, in[i][j]);
    for (int j = 0; j < n; j++)
      sum += out[i][j] = expf(in[i][j] - largest);
    for (int j = 0; j < n; j++)
      out[i][j] /= sum;
  }
}
