// auspex launch: nearest_hamming[n](out int[n], in int[4 * n] = random(1e9))

kernel void nearest_hamming(global uint *nearest, global const uint4 *code) {
  int i = get_global_id(0), n = get_global_size(0);
  uint best = 128;
  for (int j = 0; j < n; j++) {
    uint4 bits = popcount(code[i] ^ code[j]);
    if (j != i)
      best = min(best, bits.x + bits.y + bits.z + bits.w);
  }
  nearest[i] = best;
}
