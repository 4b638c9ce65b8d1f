// auspex launch: oscillators[n](int 200, out double[n], in double[n])

// Integrates one Van der Pol oscillator an item.
kernel void oscillators(int steps, global double *out, global const double *damping) {
  size_t i = get_global_id(0);
  double x = 1, v = 0, mu = damping[i];
  for (int step = 0; step < steps; step++) {
    v += 0.01 * (mu * (1 - x * x) * v - x);
    x += 0.01 * v;
  }
  out[i] = x;
}
