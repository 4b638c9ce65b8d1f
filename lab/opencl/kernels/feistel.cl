// auspex launch: feistel[n](out int[2 * n], in int[2 * n] = random(1e9))

// Shaped like a block cipher, and not one to use.
kernel void feistel(global uint2 *out, global const uint2 *in) {
  uint2 block = in[get_global_id(0)];
  for (uint round = 0; round < 32; round++)
    block = (uint2)(block.y, block.x ^ (rotate(block.y, 5u) + (block.y >> 3) + round * 0x9e3779b9));
  out[get_global_id(0)] = block;
}
