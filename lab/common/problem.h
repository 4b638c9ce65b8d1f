// A kernel's arguments at one size, and the macros with which the catalogs describe them.
#pragma once

#include "patterns.h"

#include <stdbool.h>

enum { MAX_ARGUMENTS = 8 };

typedef enum { UNUSED, SCALAR, SCRATCH, INPUT, OUTPUT, UPDATED } Role;
typedef enum { F64, F32, I32, U8 } Type;

typedef struct {
  Role role;
  Type type;
  long count;       // elements, or a scalar's value
  Pattern *pattern; // random values of the type if null
  long parameter;
  Profile *profile; // if set, the values follow it from 0 to `parameter`
  void *data;
  void *expected; // the reference result, for a buffer that the kernel writes
} Argument;

typedef struct {
  long extent[2]; // trips of the parallel loop, or the global work size
  Argument arguments[MAX_ARGUMENTS];
} Problem;

#define INT(value) {SCALAR, I32, value}
#define LOCAL(type, count) {SCRATCH, type, count}
#define IN(...) {INPUT, __VA_ARGS__}
#define OUT(...) {OUTPUT, __VA_ARGS__}
#define INOUT(...) {UPDATED, __VA_ARGS__}

static inline bool is_read(const Argument *a) { return a->role == INPUT || a->role == UPDATED; }
static inline bool is_written(const Argument *a) { return a->role == OUTPUT || a->role == UPDATED; }
static inline bool is_buffer(const Argument *a) { return is_read(a) || is_written(a); }

long argument_bytes(const Argument *argument);
long problem_bytes(const Problem *problem);

void problem_allocate(Problem *problem);
void problem_free(Problem *problem);

// Restores the first contents of the buffers that the kernel writes.
void problem_reset(Problem *problem);

// Keeps the present results as the reference.
void problem_expect(Problem *problem);

// The largest |result - reference| / |reference| among the written buffers, in the 2-norm.
// Infinite if either holds a NaN.
double problem_error(const Problem *problem);

// Step `step` of a series of sizes whose work, n to the power `order`, grows `growth` times.
double ladder_size(const char *kernel, double first, double growth, int order, int step);
