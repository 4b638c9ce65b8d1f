#include "patterns.h"

#include <math.h>

// SplitMix64's mixing function.
uint64_t hash(uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

double below(long i, long bound, uint64_t seed) { return (hash(seed + i) >> 32) * bound >> 32; }

// 24 bits, so that a float holds the value exactly.
double unit(long i, long unused, uint64_t seed) { return (below(i, 1 << 24, seed) + 1) / (1 << 24); }

double ramp(long i, long count, uint64_t seed) { return (double)i / count; }

// The multiplier is a prime above any count, so no two positions collide.
double shuffled(long i, long count, uint64_t seed) { return i * 2654435761 % count; }

double banded(long i, long rows, uint64_t seed) {
  return (i / ROW_MEAN + (long)below(i, 64, seed)) % rows;
}

double rising(double place) { return place; }

double falling(double place) { return (1 - place) * (1 - place); }

double peaked(double place) { return 1 / (1 + 100 * (place - 0.3) * (place - 0.3)); }

double even_rows(long i, long rows, uint64_t seed) {
  return i * ROW_MEAN + (i < rows ? below(i, ROW_MEAN, seed) : 0);
}

double hub_rows(long i, long rows, uint64_t seed) {
  long block = i / 64, row = i % 64, hub = below(block, 64, seed);
  long start = (block * 64 + (row > hub ? 48 : 0)) * ROW_MEAN + row * ROW_MEAN / 4;
  return fmin(start, rows * ROW_MEAN);
}

double falling_rows(long i, long rows, uint64_t seed) {
  return floor(ROW_MEAN * sqrt((double)i * rows));
}
