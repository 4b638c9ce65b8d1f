// auspex launch: bearing[n](out double[n], in double[n], in double[n])

kernel void bearing(global double *angle, global const double *latitude,
                    global const double *longitude) {
  size_t i = get_global_id(0);
  double north = 0.6 * sin(latitude[i]) - 0.8 * cos(latitude[i]) * cos(longitude[i]);
  angle[i] = atan2(sin(longitude[i]) * cos(latitude[i]), north);
}
