void sort_groups(int n, int (*sorted)[16], const int (*keys)[16]) {
#pragma omp parallel for
  for (int group = 0; group < n; group++)
    for (int k = 0; k < 16; k++) {
      int key = keys[group][k], slot = k;
      for (; slot > 0 && sorted[group][slot - 1] > key; slot--)
        sorted[group][slot] = sorted[group][slot - 1];
      sorted[group][slot] = key;
    }
}
