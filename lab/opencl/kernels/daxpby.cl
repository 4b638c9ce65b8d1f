// auspex launch: daxpby[n](inout double[n], in double[n])

kernel void daxpby(global double *y, global const double *x) {
  size_t i = get_global_id(0);
  y[i] = 1.25 * x[i] + 0.5 * y[i];
}
