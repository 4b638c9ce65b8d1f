// auspex launch: roots[n](in float[n], out float[n])
kernel void roots(global const float *squares, global float *results) {
  float square = squares[get_global_id(0)], root = 1;
  for (int step = 0; step < 200; step++) root = (root + square / root) / 2;
  results[get_global_id(0)] = root;
}
