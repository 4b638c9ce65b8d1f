// auspex launch: horner[n](int 24, out float[n], in float[n], in float[24])

kernel void horner(int terms, global float *out, global const float *x, constant float *coefficient) {
  size_t i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < terms; k++)
    sum = sum * x[i] + coefficient[k];
  out[i] = sum;
}
