// auspex launch: spmv_csr[n](out float[n], in int[n + 1] = 16 * i,
//     in int[n * 16] = (i / 16 + random(64)) % n, in float[n * 16], in float[n])

kernel void spmv_csr(global float *y, global const int *start, global const int *column,
                     global const float *value, global const float *x) {
  int row = get_global_id(0);
  float sum = 0;
  for (int e = start[row]; e < start[row + 1]; e++)
    sum += value[e] * x[column[e]];
  y[row] = sum;
}
