// auspex launch: modular_power[n](out int[n], in int[n] = random(1e9), in int[n] = random(1e9))

kernel void modular_power(global uint *out, global const uint *exponent, global const uint *modulus) {
  size_t i = get_global_id(0);
  ulong m = modulus[i] | 1, base = 3, result = 1;
  for (uint e = exponent[i]; e; e >>= 1) {
    if (e & 1)
      result = result * base % m;
    base = base * base % m;
  }
  out[i] = result;
}
