// Writes seeded random loops into a folder, and prints their catalog entries.
// Changing the seed or any draw changes the kernels, and the measured rows no longer describe them.
#include "../common/patterns.h"

#include <err.h>
#include <stdbool.h>
#include <stdio.h>

enum { KERNELS = 48, SEED = 1 };

#define PICK(options) (options)[draw(sizeof(options) / sizeof *(options))]

static int draw(int bound) {
  static long position;
  return below(position++, bound, hash(SEED));
}

// How the work of an iteration depends on i: the bound of an inner loop, if there is one.
static const struct Shape {
  const char *bound;
  int order;
} SHAPES[] = {
    {NULL, 1},
    {NULL, 1},
    {NULL, 1},
    {"6", 1},
    {"48", 1},
    {"key[i] % 32", 1},
    {"(key[i] % 16 == 0 ? 200 : 1)", 1},
    {"(i < n / 8 ? 64 : 2)", 1},
    {"n", 2},
    {"i", 2},
    {"n - i", 2},
    {"(i < n / 2 ? i : n - i)", 2},
};

static const char *const READS[] = {"a[i]", "a[i]", "a[i] * b[i]", "a[key[i]]", "a[n - 1 - i]",
                                    "a[i] + a[i + 1]"};

// Every step keeps x positive and moderate, so no loop meets a denormal or an infinity.
static const char *const REAL_STEPS[] = {
    "x = x * 0.5f + y;",
    "x = (x + y * y) * 0.375f;",
    "x = x > y ? x - y * 0.5f : x + y;",
    "x = (x + 1) / (y + 2);",
    "x = sqrt(x + y);",
    "x = exp(-x) + y;",
    "x = log(x + y + 1);",
    "x = sin(x) * 0.5f + 1;",
};
enum { CHEAP_REAL_STEPS = 4 };

static const char *const INTEGER_STEPS[] = {
    "x = x * 69069 + y;", "x ^= (x >> 7) + y;", "x = x & 1 ? x + y : x >> 1;", "x += y / (x % 13 + 1);",
};

static const struct Element {
  const char *c_type, *catalog_type;
  bool is_real;
} ELEMENTS[] = {
    {"double", "F64", true}, {"double", "F64", true}, {"float", "F32", true}, {"unsigned", "I32", false},
};

static void write_steps(FILE *file, const char *indent, bool is_real, int most) {
  bool use_libm = draw(3) == 0;
  for (int steps = 1 + draw(most); steps > 0; steps--)
    fprintf(file, "%s%s\n", indent,
            !is_real   ? PICK(INTEGER_STEPS)
            : use_libm ? PICK(REAL_STEPS)
                       : REAL_STEPS[draw(CHEAP_REAL_STEPS)]);
}

static void write_kernel(FILE *file, const char *name) {
  struct Shape shape = PICK(SHAPES);
  struct Element element = PICK(ELEMENTS);
  const char *type = element.c_type, *index = draw(2) ? "int" : "long";
  bool reduces = draw(4) == 0;

  fprintf(file, "#include <math.h>\n\n");
  fprintf(file, "void %s(%s n, %s *out, const %s *a, const %s *b, const int *key) {\n", name, index,
          reduces ? "double" : type, type, type);
  fprintf(file, reduces ? "  double sum = 0;\n#pragma omp parallel for reduction(+ : sum)\n"
                        : "#pragma omp parallel for\n");
  fprintf(file, "  for (%s i = 0; i < n; i++) {\n    %s x = %s;\n", index, type, PICK(READS));
  if (shape.bound) {
    fprintf(file, "    for (%s j = 0; j < %s; j++) {\n", index, shape.bound);
    fprintf(file, "      %s y = b[%s];\n", type, draw(2) ? "j" : "i + j");
    write_steps(file, "      ", element.is_real, 3);
    fprintf(file, "    }\n");
  } else {
    fprintf(file, "    %s y = b[i];\n", type);
    write_steps(file, "    ", element.is_real, 12);
  }
  fprintf(file, reduces ? "    sum += x;\n  }\n  *out = sum;\n}\n" : "    out[i] = x;\n  }\n}\n");

  printf("KERNEL(%s, generated, %d, n, INT(n), OUT(%s, %s), IN(%s, n + 1), IN(%s, %d * n + 200), "
         "IN(I32, n, below, n))\n",
         name, shape.order, reduces ? "F64" : element.catalog_type, reduces ? "1" : "n",
         element.catalog_type, element.catalog_type, shape.order);
}

int main(int argc, char **argv) {
  if (argc != 2)
    errx(2, "expected a folder to write to");
  for (int k = 0; k < KERNELS; k++) {
    char name[16], path[4096];
    snprintf(name, sizeof name, "gen_%02d", k);
    snprintf(path, sizeof path, "%s/%s.c", argv[1], name);
    FILE *file = fopen(path, "w");
    if (!file)
      err(1, "%s", path);
    write_kernel(file, name);
    if (fclose(file))
      err(1, "%s", path);
  }
}
