#include <stdio.h>
#include <stdlib.h>

static void overflow(const char *operation, long first, long second) {
  fprintf(stderr, "the %s of %ld and %ld is too large\n", operation, first, second);
  exit(1);
}

long product(long first, long second) {
  long result;
  if (__builtin_mul_overflow(first, second, &result)) overflow("product", first, second);
  return result;
}

long sum(long first, long second) {
  long result;
  if (__builtin_add_overflow(first, second, &result)) overflow("sum", first, second);
  return result;
}
