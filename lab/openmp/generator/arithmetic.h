// What an iteration computes, and where its result goes.
#pragma once

#include "source.h"

Element random_element(void);

// The type of a kernel's local values, in which bytes are widened.
const char *value_type(void);

// An expression in two values.
const char *term(const char *x, const char *y);

// Statements that update `x` from `x` and `y`: at most `most`, inline or in a static helper.
void write_steps(int most);

// Statements that fold the value `y` into `x`: a plain sum, or a recurrence.
void write_fold(const char *y);

// Opens the parallel loop over i. Its body ends with close_parallel_loop, which stores or reduces `x`.
void open_parallel_loop(const char *first, const char *end, const char *out_count);
void close_parallel_loop(const char *out_index);
