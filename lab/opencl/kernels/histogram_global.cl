// auspex launch: histogram_global[n](inout int[256] = 0, in uchar[n] = random(256))

kernel void histogram_global(global uint *bins, global const uchar *pixels) {
  atomic_inc(&bins[pixels[get_global_id(0)]]);
}
