// auspex launch: lower_bound[n](out int[n], in float[n] = i / n, in float[n])

kernel void lower_bound(global int *position, global const float *sorted, global const float *query) {
  int i = get_global_id(0), low = 0, high = get_global_size(0);
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < query[i])
      low = middle + 1;
    else
      high = middle;
  }
  position[i] = low;
}
