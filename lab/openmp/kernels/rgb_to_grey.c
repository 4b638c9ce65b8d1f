void rgb_to_grey(int n, unsigned char *grey, const unsigned char (*rgb)[3]) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    grey[i] = (77 * rgb[i][0] + 150 * rgb[i][1] + 29 * rgb[i][2]) >> 8;
}
