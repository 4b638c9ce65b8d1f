// auspex launch: matvec_columns[n](out float[n], in float[n * n], in float[n])

kernel void matvec_columns(global float *y, global const float *a, global const float *x) {
  int column = get_global_id(0), n = get_global_size(0);
  float sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i * n + column] * x[i];
  y[column] = sum;
}
