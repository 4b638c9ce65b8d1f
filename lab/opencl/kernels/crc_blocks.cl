// auspex launch: crc_blocks[n](out int[n], in uchar[32 * n] = random(256))

kernel void crc_blocks(global uint *out, global const uchar *bytes) {
  size_t block = get_global_id(0);
  uint crc = ~0u;
  for (int k = 0; k < 32; k++) {
    crc ^= bytes[block * 32 + k];
    for (int bit = 0; bit < 8; bit++)
      crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  }
  out[block] = ~crc;
}
