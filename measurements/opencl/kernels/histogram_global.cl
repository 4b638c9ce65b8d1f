kernel void histogram_global(global uint *bins, global const uchar *pixels) {
  atomic_inc(&bins[pixels[get_global_id(0)]]);
}
