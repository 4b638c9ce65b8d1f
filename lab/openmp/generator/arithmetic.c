#include "arithmetic.h"

#include "draw.h"

#include <stddef.h>

static const Element ELEMENTS[] = {
    {"double", "F64", "", true},        {"double", "F64", "", true},
    {"double", "F64", "", true},        {"float", "F32", "f", true},
    {"float", "F32", "f", true},        {"unsigned", "I32", "", false},
    {"unsigned", "I32", "", false},     {"unsigned char", "U8", "", false},
};

// Every expression keeps reals positive and moderate, so no loop meets a denormal or an infinity.
// `$` stands for the element's suffix.
static const char *const CHEAP_TERMS[] = {
    "X * Y", "X + Y", "0.5$ * (X + Y)", "0.25$ * X + 0.75$ * Y", "(X - Y) * (X - Y) + 0.125$",
    "X * 0.5$ + Y", "(X + Y * Y) * 0.375$", "(X > Y ? X - Y * 0.5$ : X + Y)", "fabs$(X - Y) + 0.25$",
};
static const char *const COSTLY_TERMS[] = {
    "(X + 1) / (Y + 2)", "sqrt$(X + Y)", "Y / sqrt$(X * X + 0.5$)", "exp$(-X) + Y",
    "log$(X + Y + 1)", "sin$(X) * 0.5$ + Y + 0.5$", "cos$(X * Y) + 1.5$", "pow$(X + 1, Y * 0.25$)",
    "tanh$(X + Y)", "atan2$(X, Y)", "erf$(X) + Y", "cbrt$(X + Y)", "fmod$(X * 7, Y + 1) + 0.25$",
};
// These neither grow nor vanish when fed their own result.
static const char *const REAL_RECURRENCES[] = {
    "X * 0.5$ + Y", "(X + Y * Y) * 0.375$", "0.25$ * X + 0.75$ * Y",
    "(X > Y ? X - Y * 0.5$ : X + Y)", "0.5$ * fabs$(X - Y) + 0.25$",
};
static const char *const INTEGER_TERMS[] = {
    "X + Y", "X * Y + 1", "(X ^ Y)", "(X > Y ? X - Y : Y - X)", "(X + Y + 1) / 2", "X * 69069 + Y",
    "(X ^ ((X >> 7) + Y))", "(X & 1 ? X + Y : X >> 1)", "((X << 5 | X >> 27) ^ Y)",
    "X + Y / (X % 13 + 1)", "X + __builtin_popcount(X ^ Y)", "(X * 31 + Y) % 65521",
};

static const char *instantiate(const char *pattern, const char *x, const char *y) {
  const char *result = "";
  for (const char *c = pattern; *c; c++)
    result = *c == 'X'   ? text("%s%s", result, x)
             : *c == 'Y' ? text("%s%s", result, y)
             : *c == '$' ? text("%s%s", result, kernel.element.suffix)
                         : text("%s%c", result, *c);
  return result;
}

Element random_element(void) { return PICK(ELEMENTS); }

const char *value_type(void) { return kernel.element.is_real ? kernel.element.c_type : "unsigned"; }

const char *term(const char *x, const char *y) {
  const char *pattern = !kernel.element.is_real ? PICK(INTEGER_TERMS)
                        : one_in(4)             ? PICK(COSTLY_TERMS)
                                                : PICK(CHEAP_TERMS);
  return instantiate(pattern, x, y);
}

static const char *step(bool may_be_costly) {
  const char *pattern = !kernel.element.is_real       ? PICK(INTEGER_TERMS)
                        : may_be_costly && !one_in(3) ? PICK(COSTLY_TERMS)
                                                      : PICK(REAL_RECURRENCES);
  return text("x = %s;", instantiate(pattern, "x", "y"));
}

void write_steps(int most) {
  bool may_be_costly = one_in(3), in_helper = !*kernel.helpers && one_in(4);
  int count = 1 + draw(most);
  if (!in_helper) {
    while (count--)
      line("%s", step(may_be_costly));
    return;
  }
  const char *type = value_type(), *steps = "";
  while (count--)
    steps = text("%s  %s\n", steps, step(may_be_costly));
  kernel.helpers = text("static %s @_update(%s x, %s y) {\n%s  return x;\n}\n\n", type, type, type, steps);
  line("x = @_update(x, y);");
}

void write_fold(const char *y) {
  line("%s y = %s;", value_type(), y);
  if (one_in(3))
    write_steps(3);
  else
    line("x += %s;", term("own", "y"));
}

typedef struct {
  const char *type, *operation, *statement;
  bool of_reals;
} Reduction;

// Real sums are double, so that another order of addition stays within the benchmark's tolerance.
static const Reduction REDUCTIONS[] = {
    {"double", "+", "total += x;", true},
    {"double", "max", "total = x > total ? x : total;", true},
    {"long", "+", "total += x > 0.75f;", true},
    {"int", "+", "total += (int)(x * 4) & 3;", true},
    {"unsigned long", "+", "total += x;", false},
    {"unsigned", "^", "total ^= x;", false},
    {"unsigned", "max", "total = x > total ? x : total;", false},
    {"int", "+", "total += x % 3 == 0;", false},
};

static const Reduction *reduction;

static const Reduction *random_reduction(void) {
  for (;;) {
    const Reduction *choice = &PICK(REDUCTIONS);
    if (choice->of_reals == kernel.element.is_real)
      return choice;
  }
}

void open_parallel_loop(const char *first, const char *end, const char *out_count) {
  reduction = one_in(5) ? random_reduction() : NULL;
  if (reduction) {
    parameter("double *result", "OUT(F64, 1)");
    line("%s total = 0;", reduction->type);
    line("#pragma omp parallel for reduction(%s : total)", reduction->operation);
  } else {
    array("OUT", "out", out_count);
    line("#pragma omp parallel for");
  }
  open_loop("i", first, end);
}

void close_parallel_loop(const char *out_index) {
  line("%s", reduction ? reduction->statement : text("out[%s] = x;", out_index));
  close_all_blocks();
  if (reduction)
    line("*result = total;");
}
