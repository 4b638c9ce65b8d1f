// Input values. Each depends only on its position, so a buffer can be filled in parallel, and again.
#pragma once

#include <stdint.h>

typedef double Pattern(long i, long parameter, uint64_t seed);

uint64_t hash(uint64_t x);

Pattern below;    // a random integer in [0, parameter)
Pattern unit;     // a random real in (0, 1]
Pattern ramp;     // i / parameter: sorted keys
Pattern shuffled; // a permutation of [0, parameter)
Pattern banded;   // columns near the diagonal, for `parameter` rows of ROW_MEAN entries

// The share of the largest level at a place from 0 to 1 along a buffer, for data that clusters.
typedef double Profile(double place);
Profile rising, falling;
Profile peaked; // one narrow hill, off centre

// Offsets of `parameter` sparse rows, which share at most parameter * ROW_MEAN entries.
enum { ROW_MEAN = 16 };
Pattern even_rows;    // lengths scatter around the mean
Pattern hub_rows;     // one row in 64 holds three quarters of the entries
Pattern falling_rows; // longest first, as in a graph sorted by degree
