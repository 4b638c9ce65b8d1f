// auspex launch: block_match[n, n](out int[n * n], in uchar[(n + 16) * (n + 16)] = random(256),
//     in uchar[(n + 16) * (n + 16)] = random(256))

// Stereo disparity: the shift at which two 4 by 4 blocks differ least.
kernel void block_match(global int *disparity, global const uchar *left, global const uchar *right) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0), best = INT_MAX, choice = 0;
  for (int shift = 0; shift < 12; shift++) {
    int cost = 0;
    for (int k = 0; k < 16; k++) {
      int p = (y + k / 4) * (n + 16) + x + k % 4;
      cost += abs(left[p] - right[p + shift]);
    }
    if (cost < best) {
      best = cost;
      choice = shift;
    }
  }
  disparity[y * n + x] = choice;
}
