// auspex launch: histogram_local[n](inout int[256] = 0, in uchar[16 * n] = random(256),
//     local int[256])

kernel void histogram_local(global uint *bins, global const uchar *pixels, local uint *counts) {
  int item = get_local_id(0), items = get_local_size(0);
  for (int b = item; b < 256; b += items)
    counts[b] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 16; k++)
    atomic_inc(&counts[pixels[k * get_global_size(0) + get_global_id(0)]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int b = item; b < 256; b += items)
    atomic_add(&bins[b], counts[b]);
}
