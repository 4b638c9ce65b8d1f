kernel void spmv_csr(global float *y, global const int *start, global const int *column,
                     global const float *value, global const float *x) {
  int row = get_global_id(0);
  float sum = 0;
  for (int e = start[row]; e < start[row + 1]; e++)
    sum += value[e] * x[column[e]];
  y[row] = sum;
}
