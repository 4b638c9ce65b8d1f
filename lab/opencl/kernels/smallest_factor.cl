// auspex launch: smallest_factor[n](out int[n])

kernel void smallest_factor(global uint *factor) {
  uint x = 2 * get_global_id(0) + 3, divisor = 3;
  while (divisor * divisor <= x && x % divisor)
    divisor += 2;
  factor[get_global_id(0)] = divisor * divisor <= x ? divisor : x;
}
