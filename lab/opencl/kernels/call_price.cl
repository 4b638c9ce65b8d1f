// auspex launch: call_price[n](out float[n], in float[n], in float[n])

static float normal_cdf(float x) { return 0.5f * erfc(-x * M_SQRT1_2_F); }

// A European call by Black-Scholes, at a strike of 1.
kernel void call_price(global float *price, global const float *moneyness, global const float *years) {
  size_t i = get_global_id(0);
  float spot = moneyness[i] + 0.5f, time = years[i] + 0.5f;
  float spread = 0.3f * sqrt(time), discount = exp(-0.02f * time);
  float d = log(spot / discount) / spread + spread / 2;
  price[i] = spot * normal_cdf(d) - discount * normal_cdf(d - spread);
}
