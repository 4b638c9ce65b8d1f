// auspex launch: lattice_collide[n](out float[9 * n], in float[9 * n])

// The collision step of a nine-speed lattice Boltzmann method.
kernel void lattice_collide(global float *out, global const float *in) {
  int cell = get_global_id(0), n = get_global_size(0);
  float f[9], density = 0, ux = 0, uy = 0;
  for (int k = 0; k < 9; k++) {
    density += f[k] = in[k * n + cell];
    ux += (k % 3 - 1) * f[k];
    uy += (k / 3 - 1) * f[k];
  }
  ux /= density;
  uy /= density;
  for (int k = 0; k < 9; k++) {
    float along = (k % 3 - 1) * ux + (k / 3 - 1) * uy;
    float weight = k == 4 ? 4.0f / 9 : k % 2 ? 1.0f / 9 : 1.0f / 36;
    float shape = 1 + 3 * along + 4.5f * along * along - 1.5f * (ux * ux + uy * uy);
    out[k * n + cell] = f[k] + 0.8f * (weight * density * shape - f[k]);
  }
}
