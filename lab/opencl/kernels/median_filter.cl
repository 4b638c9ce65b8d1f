// auspex launch: median_filter[n, n](out uchar[n * n], in uchar[n * n] = random(256))

kernel void median_filter(global uchar *out, global const uchar *in) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
  uchar window[9];
  for (int k = 0; k < 9; k++)
    window[k] = in[clamp(y + k / 3 - 1, 0, n - 1) * n + clamp(x + k % 3 - 1, 0, n - 1)];
  for (int i = 0; i < 5; i++)
    for (int j = i + 1; j < 9; j++) {
      uchar low = min(window[i], window[j]);
      window[j] = max(window[i], window[j]);
      window[i] = low;
    }
  out[y * n + x] = window[4];
}
