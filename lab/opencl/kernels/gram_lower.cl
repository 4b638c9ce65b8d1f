// auspex launch: gram_lower[n, n](out double[n * n], in double[n * n])

kernel void gram_lower(global double *c, global const double *a) {
  int j = get_global_id(0), i = get_global_id(1), n = get_global_size(0);
  double sum = 0;
  if (j <= i)
    for (int k = 0; k < n; k++)
      sum += a[i * n + k] * a[j * n + k];
  c[i * n + j] = sum;
}
