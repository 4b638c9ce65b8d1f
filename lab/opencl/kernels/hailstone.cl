// auspex launch: hailstone[n](out int[n])

kernel void hailstone(global int *steps) {
  int count = 0;
  for (ulong x = get_global_id(0) + 1; x != 1; count++)
    x = x & 1 ? 3 * x + 1 : x / 2;
  steps[get_global_id(0)] = count;
}
