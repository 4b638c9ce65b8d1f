// auspex launch: adam_step[n](inout float[n], inout float[n], inout float[n], in float[n])

kernel void adam_step(global float *weight, global float *mean, global float *variance,
                      global const float *gradient) {
  size_t i = get_global_id(0);
  float g = gradient[i];
  mean[i] = 0.9f * mean[i] + 0.1f * g;
  variance[i] = 0.999f * variance[i] + 0.001f * g * g;
  weight[i] -= 0.001f * mean[i] / (sqrt(variance[i]) + 1e-8f);
}
