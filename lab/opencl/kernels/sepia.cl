// auspex launch: sepia[n](out uchar[4 * n], in uchar[4 * n] = random(256))

kernel void sepia(global uchar4 *out, global const uchar4 *in) {
  size_t i = get_global_id(0);
  int4 p = convert_int4(in[i]);
  int grey = (77 * p.x + 150 * p.y + 29 * p.z) >> 8;
  out[i] = convert_uchar4_sat((int4)(grey + 40, grey + 20, grey - 20, p.w));
}
