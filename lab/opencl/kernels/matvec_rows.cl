// auspex launch: matvec_rows[n](out float[n], in float[n * n], in float[n])

kernel void matvec_rows(global float *y, global const float *a, global const float *x) {
  int row = get_global_id(0), n = get_global_size(0);
  float sum = 0;
  for (int j = 0; j < n; j++)
    sum += a[row * n + j] * x[j];
  y[row] = sum;
}
