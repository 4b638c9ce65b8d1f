// auspex launch: random_darts[n](int 128, out int[n])

// Monte Carlo with no input at all.
kernel void random_darts(int darts, global int *hits) {
  uint state = get_global_id(0) * 2654435761u + 1, inside = 0;
  for (int d = 0; d < darts; d++) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    uint x = state & 0x7fff, y = state >> 17;
    inside += x * x + y * y < 1u << 30;
  }
  hits[get_global_id(0)] = inside;
}
