// auspex launch: align_reads[n](out int[n], in uchar[24 * n] = random(4), in uchar[24] = random(4))

// The Smith-Waterman score of each short read against one reference.
kernel void align_reads(global int *score, global const uchar *reads, constant uchar *reference) {
  int i = get_global_id(0), row[25] = {0}, best = 0;
  for (int r = 0; r < 24; r++)
    for (int c = 1, diagonal = 0; c <= 24; c++) {
      int paired = diagonal + (reads[i * 24 + r] == reference[c - 1] ? 2 : -1);
      diagonal = row[c];
      row[c] = max(max(paired, 0), max(row[c], row[c - 1]) - 1);
      best = max(best, row[c]);
    }
  score[i] = best;
}
