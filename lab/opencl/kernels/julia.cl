// auspex launch: julia[n, n](out int[n * n])

// The orbit is chaotic, so devices agree only if they round alike.
#pragma OPENCL FP_CONTRACT OFF

kernel void julia(global int *steps) {
  int column = get_global_id(0), row = get_global_id(1), n = get_global_size(0), step = 0;
  float x = (column * 12288 / n - 6144) * 0x1p-12f, y = (row * 12288 / n - 6144) * 0x1p-12f;
  for (; step < 256 && x * x + y * y < 4; step++) {
    float next = x * x - y * y - 0.123f;
    y = 2 * x * y + 0.745f;
    x = next;
  }
  steps[row * n + column] = step;
}
