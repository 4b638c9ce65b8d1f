// Each word against the first; their lengths vary.
void edit_distance(int n, int *distance, const char (*words)[32], const int *length) {
#pragma omp parallel for
  for (int w = 0; w < n; w++) {
    int row[33], m = length[w];
    for (int j = 0; j <= m; j++)
      row[j] = j;
    for (int i = 1; i <= m; i++) {
      int diagonal = row[0]++;
      for (int j = 1; j <= m; j++) {
        int replace = diagonal + (words[w][i - 1] != words[0][j - 1]);
        int skip = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
        diagonal = row[j];
        row[j] = replace < skip ? replace : skip;
      }
    }
    distance[w] = row[m];
  }
}
