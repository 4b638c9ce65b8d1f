#include "problem.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FOR_EACH_ARGUMENT(a, problem)                                                              \
  for (__auto_type a = (problem)->arguments; a < (problem)->arguments + MAX_ARGUMENTS; a++)

long argument_bytes(const Argument *a) {
  static const int width[] = {[F64] = 8, [F32] = 4, [I32] = 4, [U8] = 1};
  return a->count * width[a->type];
}

long problem_bytes(const Problem *problem) {
  long bytes = 0;
  FOR_EACH_ARGUMENT(a, problem) bytes += is_buffer(a) ? argument_bytes(a) : 0;
  return bytes;
}

static double load(Type type, const void *data, long i) {
  switch (type) {
  case F64: return ((const double *)data)[i];
  case F32: return ((const float *)data)[i];
  case I32: return ((const int32_t *)data)[i];
  case U8: return ((const uint8_t *)data)[i];
  }
}

static void store(Type type, void *data, long i, double value) {
  switch (type) {
  case F64: ((double *)data)[i] = value; break;
  case F32: ((float *)data)[i] = value; break;
  case I32: ((int32_t *)data)[i] = value; break;
  case U8: ((uint8_t *)data)[i] = value; break;
  }
}

static void fill(Argument *a, uint64_t seed) {
  Pattern *pattern = a->pattern ? a->pattern : a->type == F64 || a->type == F32 ? unit : below;
  long parameter = a->pattern ? a->parameter : a->type == U8 ? 256 : 1 << 30;
#pragma omp parallel for
  for (long i = 0; i < a->count; i++)
    store(a->type, a->data, i,
          a->profile ? a->parameter * a->profile((double)i / a->count) : pattern(i, parameter, seed));
}

static void *allocate(long bytes) {
  void *data = malloc(bytes);
  if (!data)
    err(1, "cannot allocate %ld bytes", bytes);
  return data;
}

void problem_allocate(Problem *problem) {
  FOR_EACH_ARGUMENT(a, problem) {
    if (is_written(a))
      a->expected = allocate(argument_bytes(a));
    if (is_buffer(a)) {
      a->data = allocate(argument_bytes(a));
      fill(a, hash(a - problem->arguments));
    }
  }
}

void problem_free(Problem *problem) {
  FOR_EACH_ARGUMENT(a, problem) {
    free(a->data);
    free(a->expected);
  }
}

void problem_reset(Problem *problem) {
  FOR_EACH_ARGUMENT(a, problem) {
    if (is_written(a))
      fill(a, hash(a - problem->arguments));
  }
}

void problem_expect(Problem *problem) {
  FOR_EACH_ARGUMENT(a, problem) {
    if (is_written(a))
      memcpy(a->expected, a->data, argument_bytes(a));
  }
}

static double argument_error(const Argument *a) {
  double distance = 0, norm = 0;
#pragma omp parallel for reduction(+ : distance, norm)
  for (long i = 0; i < a->count; i++) {
    double expected = load(a->type, a->expected, i), gap = load(a->type, a->data, i) - expected;
    distance += gap * gap;
    norm += expected * expected;
  }
  double error = distance == 0 ? 0 : sqrt(distance / norm);
  return isnan(error) ? INFINITY : error;
}

double problem_error(const Problem *problem) {
  double worst = 0;
  FOR_EACH_ARGUMENT(a, problem) {
    if (is_written(a))
      worst = fmax(worst, argument_error(a));
  }
  return worst;
}

// The name shifts each kernel's series, so that a model cannot learn one shared grid of sizes.
double ladder_size(const char *kernel, double first, double growth, int order, int step) {
  uint64_t seed = 0;
  for (const char *c = kernel; *c; c++)
    seed = hash(seed + *c);
  return first * pow(growth, (step + unit(0, 0, seed)) / order);
}
