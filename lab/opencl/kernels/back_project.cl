// auspex launch: back_project[n, n](int 90, out float[n * n], in float[90 * 2 * n])

// Tomography: sums one interpolated sample from each view.
kernel void back_project(int views, global float *image, global const float *sinogram) {
  int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
  float2 ray = (float2)(1, 0), offset = (float2)(x - n / 2, y - n / 2);
  float sum = 0;
  for (int view = 0; view < views; view++) {
    float position = dot(ray, offset) + n;
    int bin = position, p = view * 2 * n + bin;
    sum += mix(sinogram[p], sinogram[p + 1], position - bin);
    ray = (float2)(0.99939f * ray.x - 0.0349f * ray.y, 0.0349f * ray.x + 0.99939f * ray.y);
  }
  image[y * n + x] = sum;
}
