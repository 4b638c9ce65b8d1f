void ninety_six_hashes(int n, unsigned *digest, const unsigned char *text) {
#pragma omp parallel for
  for (int seed = 0; seed < 96; seed++) {
    unsigned h = seed;
    for (int i = 0; i < n; i++)
      h = (h ^ text[i]) * 16777619;
    digest[seed] = h;
  }
}
