// A clock, and the statistics that every table reports.
#pragma once

typedef struct {
  double median;
  double noise; // median absolute deviation, as a share of the median
} Summary;

double now_ns(void);

// Overwrites the samples.
Summary summarise(double *samples, int count);
