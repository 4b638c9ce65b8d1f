// auspex launch: scale[n](float 1.5, inout float[n])
kernel void scale(float factor, global float *values) { values[get_global_id(0)] *= factor; }

// auspex launch: settle[n](float 3.2, inout float[n])
kernel void settle(float growth, global float *values) {
  float x = values[get_global_id(0)];
  for (int step = 0; step < 500; step++)
    x = growth * x * (1 - x);
  values[get_global_id(0)] = x;
}
