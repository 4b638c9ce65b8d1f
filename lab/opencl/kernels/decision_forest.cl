// auspex launch: decision_forest[n](int 16, out int[n], in float[8 * n],
//     in uchar[16 * 256] = random(8), in float[16 * 256])

// Complete trees of depth 8, each stored as a heap.
kernel void decision_forest(int trees, global int *votes, global const float *samples,
                            global const uchar *feature, global const float *threshold) {
  int i = get_global_id(0), count = 0;
  for (int tree = 0; tree < trees; tree++) {
    int node = 1;
    while (node < 256) {
      int split = tree * 256 + node;
      node = 2 * node + (samples[i * 8 + feature[split]] > threshold[split]);
    }
    count += node & 1;
  }
  votes[i] = count;
}
