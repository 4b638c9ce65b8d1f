#include "families.h"

#include "arithmetic.h"
#include "draw.h"

#include <string.h>

static const char *number(int value) { return text("%d", value); }

static void declare(const char *name, const char *value) {
  line("%s %s = %s;", value_type(), name, value);
}

// A fold starts from the iteration's own value, which its terms may use too.
static void begin_fold(const char *own) { line("%s own = %s, x = own;", value_type(), own); }

// A bound that is a literal, or else a parameter `m` whose value the compiler cannot see.
static const char *literal_or_parameter(int value) {
  if (one_in(2))
    return number(value);
  size_parameter("m", number(value));
  return "m";
}

// One statement, as in STREAM or level 1 of BLAS.
static void streaming(void) {
  size_parameter("n", "n");
  bool in_place = one_in(3);
  array(in_place ? "INOUT" : "OUT", "out", "n");
  array("IN", "a", "n");
  const char *value = "a[i]";
  for (int k = 0, more = draw(4); k < more; k++) {
    const char *name = text("%c", 'b' + k);
    array("IN", name, "n");
    value = text("%s %s %s[i]", value, ONE_OF("+", "*"), name);
  }
  line("#pragma omp parallel for");
  open_loop("i", "0", "n");
  if (in_place)
    line("out[i] = out[i] / 2 + %s;", value);
  else
    line("out[i] = %s%s;", ONE_OF("", "3 * ", "1 + "), value);
}

// Declares the array `a`, and returns how iteration i reads it.
static const char *random_read(void) {
  switch (draw(8)) {
  case 0: {
    int stride = NUMBER(2, 3, 8, 16, 64);
    array("IN", "a", text("%d * n", stride));
    return text("a[%d * i]", stride);
  }
  case 1:
    array("IN", "a", "n");
    index_array("source", "n", ONE_OF("below", "shuffled", "banded"), "n");
    return "a[source[i]]";
  case 2: array("IN", "a", "n"); return "a[n - 1 - i]";
  case 3: array("IN", "a", "n + 2"); return "a[i] + 2 * a[i + 1] + a[i + 2]";
  default: array("IN", "a", "n"); return "a[i]";
  }
}

static void elementwise(void) {
  size_parameter("n", "n");
  const char *read = random_read(), *place = "i", *out_count = "n";
  array("IN", "b", "n");
  if (one_in(8)) {
    index_array("target", "n", "shuffled", "n");
    place = "target[i]";
  } else if (one_in(8)) {
    int stride = NUMBER(2, 4, 16);
    place = text("%d * i", stride), out_count = text("%d * n", stride);
  }
  open_parallel_loop("0", "n", out_count);
  line("%s x = %s, y = b[i];", value_type(), read);
  write_steps(NUMBER(1, 2, 4, 12));
  close_parallel_loop(place);
}

// Costly work in some iterations, which lie together, at even distances or at random.
static void conditional(void) {
  size_parameter("n", "n");
  array("IN", "a", "n");
  array("IN", "b", "n + 64");
  const char *condition = ONE_OF("i < n / 8", "i >= n / 2", "i > n - n / 4", "i < n / 3",
                                 "i > n / 4 && i < n / 2", "i < n / 16 || i >= n - n / 16",
                                 "i % 2 == 0", "i % 7 == 3", "(i & 64) != 0", "level[i] < 20",
                                 "level[i] > 60", "level[i] > 90", "level[i] < 50");
  if (strstr(condition, "level"))
    level_array(ONE_OF(NULL, NULL, "rising", "peaked"), 100);
  open_parallel_loop("0", "n", "n");
  begin_fold("a[i]");
  open_block("if (%s)", condition);
  if (one_in(3)) {
    declare("y", "b[i]");
    write_steps(10);
  } else {
    open_loop("j", "0", number(NUMBER(8, 24, 64)));
    write_fold("b[i + j]");
    close_block();
  }
  close_block();
  close_parallel_loop("i");
}

// Many short rows, or a sliding window.
static void short_rows(void) {
  size_parameter("n", "n");
  int width = NUMBER(3, 5, 8, 16, 40, 100, 400);
  const char *bound = literal_or_parameter(width);
  bool slides = one_in(3);
  array("IN", "a", "n");
  array("IN", "b", text(slides ? "n + %d" : "n * %d", width));
  open_parallel_loop("0", "n", "n");
  begin_fold("a[i]");
  open_loop("j", "0", bound);
  write_fold(slides ? "b[i + j]" : one_in(4) ? "b[j * n + i]" : text("b[i * %s + j]", bound));
  close_block();
  close_parallel_loop("i");
}

// A few iterations, whose length n sets.
static void long_rows(void) {
  size_parameter("n", "n");
  int rows = NUMBER(2, 3, 5, 8, 13, 32, 100);
  const char *bound = literal_or_parameter(rows);
  kernel.trips = number(rows);
  bool shares_row = one_in(2);
  array("IN", "a", kernel.trips);
  array("IN", "b", shares_row ? "n" : text("n * %d", rows));
  open_parallel_loop("0", bound, kernel.trips);
  begin_fold("a[i]");
  open_loop("j", "0", "n");
  write_fold(shares_row ? "b[j]" : "b[i * n + j]");
  close_block();
  close_parallel_loop("i");
}

typedef struct {
  const char *first, *end;
} Range;

static const Range FULL = {"0", "n"};
static const Range TRIANGLES[] = {{"0", "i"}, {"0", "i + 1"}, {"i", "n"}, {"i + 1", "n"}, {"0", "n - i"}};
static const Range OTHER_RANGES[] = {
    {"0", "(i < n / 2 ? i : n - i)"}, {"0", "i * i / n"}, {"i / 2", "n"}, {"0", "n / (i + 1)"},
    {"i / 2", "i"},                   {"0", "i % 32"},
};

static Range random_range(void) {
  return one_in(3) ? FULL : one_in(4) ? PICK(OTHER_RANGES) : PICK(TRIANGLES);
}

// Each of n iterations folds part of a vector, or of a row or column of a matrix.
static void pairs(void) {
  kernel.order = 2;
  size_parameter("n", "n");
  Range range = random_range();
  const char *read = ONE_OF("b[j]", "b[j]", "b[j]", "b[i * n + j]", "b[i * n + j]", "b[j * n + i]");
  array("IN", "a", "n");
  array("IN", "b", strchr(read, '*') ? "n * n" : "n");
  open_parallel_loop("0", "n", "n");
  begin_fold("a[i]");
  open_loop("j", range.first, range.end);
  write_fold(read);
  close_block();
  close_parallel_loop("i");
}

// Writes each element of a matrix, or of part of it.
static void matrix(void) {
  kernel.order = 2;
  size_parameter("n", "n");
  array("OUT", "out", "n * n");
  array("IN", "a", "n * n");
  array("IN", "b", "n");
  bool collapses = one_in(3);
  Range range = collapses ? FULL : random_range();
  if (collapses)
    kernel.trips = "n * n";
  line("#pragma omp parallel for%s", collapses ? " collapse(2)" : "");
  open_loop("i", "0", "n");
  open_loop("j", range.first, range.end);
  const char *read = ONE_OF("a[i * n + j]", "a[i * n + j]", "a[j * n + i]");
  line("%s x = %s, y = %s;", value_type(), read, ONE_OF("b[i]", "b[j]"));
  write_steps(NUMBER(1, 1, 4));
  line("out[i * n + j] = x;");
}

// The interior of a square or a cube, from each point's neighbours.
static void stencil(void) {
  bool is_cube = one_in(3), collapses = one_in(3);
  kernel.order = is_cube ? 3 : 2;
  kernel.trips = collapses ? "(n - 2) * (n - 2)" : "n - 2";
  const char *count = is_cube ? "n * n * n" : "n * n";
  size_parameter("n", "n");
  array("OUT", "next", count);
  array("IN", "grid", count);
  line("#pragma omp parallel for%s", collapses ? " collapse(2)" : "");
  open_loop("i", "1", "n - 1");
  open_loop("j", "1", "n - 1");
  if (is_cube)
    open_loop("k", "1", "n - 1");
  line("%s at = %s;", kernel.index, is_cube ? "(i * n + j) * n + k" : "i * n + j");
  declare("x", "grid[at]");
  declare("y", "grid[at - 1] + grid[at + 1] + grid[at - n] + grid[at + n]");
  if (is_cube)
    line("y += grid[at - n * n] + grid[at + n * n];");
  if (one_in(3))
    line("y += grid[at - n - 1] + grid[at - n + 1] + grid[at + n - 1] + grid[at + n + 1];");
  line("y /= 8;");
  write_steps(2);
  line("next[at] = x;");
}

// Three loops, as in a product of full or triangular matrices.
static void product(void) {
  size_parameter("n", "n");
  Range middle = one_in(2) ? FULL : PICK(TRIANGLES), inner = FULL;
  kernel.order = 3;
  const char *count = "n * n";
  if (one_in(4)) {
    int depth = NUMBER(3, 8, 32);
    inner.end = literal_or_parameter(depth);
    kernel.order = 2, count = text("(n + %d) * n + %d", depth, depth);
  } else if (one_in(2)) {
    inner = one_in(2) ? PICK(TRIANGLES) : (Range){"0", "j"};
  }
  bool by_rows = one_in(3) && kernel.order == 3;
  bool collapses = !by_rows && !strcmp(middle.first, "0") && !strcmp(middle.end, "n") && one_in(3);
  if (collapses)
    kernel.trips = "n * n";
  array("OUT", "out", "n * n");
  array("IN", "a", count);
  array("IN", "b", count);
  line("#pragma omp parallel for%s", collapses ? " collapse(2)" : "");
  open_loop("i", "0", "n");
  if (by_rows) {
    open_loop("k", "0", "n");
    line("out[i * n + k] = 0;");
    close_block();
  }
  open_loop("j", middle.first, middle.end);
  declare("x", by_rows ? "a[i * n + j]" : "0");
  open_loop("k", inner.first, inner.end);
  if (by_rows) {
    line("out[i * n + k] += %s;", term("x", "b[j * n + k]"));
    return;
  }
  const char *read = ONE_OF("b[j * n + k]", "b[k * n + j]");
  line("%s left = a[i * n + k], right = %s;", value_type(), read);
  line("x += %s;", term("left", "right"));
  close_block();
  line("out[i * n + j] = x;");
}

// Compressed sparse rows. The code does not show whether their lengths are even or skewed.
static void sparse_rows(void) {
  size_parameter("n", "n");
  index_array("start", "n + 1", ONE_OF("even_rows", "even_rows", "hub_rows", "falling_rows"), "n");
  const char *read = ONE_OF("value[e]", "a[column[e]]", "value[e] * a[column[e]]");
  if (strstr(read, "column"))
    index_array("column", "n * ROW_MEAN", ONE_OF("banded", "below"), "n");
  if (strstr(read, "value"))
    array("IN", "value", "n * ROW_MEAN");
  array("IN", "a", "n");
  open_parallel_loop("0", "n", "n");
  begin_fold("a[i]");
  open_block("for (int e = start[i]; e < start[i + 1]; e++)");
  write_fold(read);
  close_block();
  close_parallel_loop("i");
}

// An inner loop that the data ends. Sorted data clusters the long iterations.
static void data_dependent(void) {
  size_parameter("n", "n");
  int most = NUMBER(8, 32, 100, 300);
  level_array(ONE_OF(NULL, NULL, "rising", "falling", "peaked"), most);
  array("IN", "a", "n");
  array("IN", "b", text("n + %d", most));
  open_parallel_loop("0", "n", "n");
  begin_fold("a[i]");
  const char *read = "b[i]";
  switch (draw(5)) {
  case 0:
    open_block("for (int j = 0; j < level[i]; j++)");
    read = "b[i + j]";
    break;
  case 1:
    line("int left = level[i];");
    open_block("while (left-- > 0)");
    read = "b[left]";
    break;
  case 2:
    line("double error = 1, rate = level[i] / (level[i] + 8.0);");
    open_block("while (error > 1e-3)");
    line("error *= rate;");
    break;
  case 3:
    line("double z = 0, c = 0.25 + 9.0 / ((level[i] + 1) * (level[i] + 1));");
    open_block("for (int round = 0; round < %d && z < 2; round++)", most);
    line("z = z * z + c;");
    break;
  default:
    line("unsigned state = level[i] + 1;");
    open_block("while (state != 1)");
    line("state = state %% 2 ? 3 * state + 1 : state / 2;");
    read = "b[state % 8]";
  }
  write_fold(read);
  close_block();
  close_parallel_loop("i");
}

// One region, whose second loop reads what the first wrote.
static void two_loops(void) {
  size_parameter("n", "n");
  array("OUT", "out", "n");
  array("OUT", "middle", "n");
  array("IN", "a", "n");
  array("IN", "b", "n");
  line("#pragma omp parallel");
  open_block("%s", "");
  line("#pragma omp for");
  open_loop("i", "0", "n");
  line("%s x = a[i], y = b[i];", value_type());
  write_steps(4);
  line("middle[i] = x;");
  close_block();
  line("#pragma omp for");
  open_loop("i", "0", "n");
  if (one_in(2)) {
    line("%s x = middle[i], y = middle[n - 1 - i];", value_type());
    write_steps(4);
  } else {
    kernel.order = 2;
    Range range = random_range();
    begin_fold("a[i]");
    open_loop("j", range.first, range.end);
    write_fold("middle[j]");
    close_block();
  }
  line("out[i] = x;");
}

// Every bound is a literal, so there is one size.
static void fixed_size(void) {
  kernel.order = 0;
  int trips = NUMBER(8, 64, 256, 1000, 4096, 100000);
  kernel.trips = number(trips);
  array("IN", "a", kernel.trips);
  array("IN", "b", kernel.trips);
  open_parallel_loop("0", kernel.trips, kernel.trips);
  begin_fold("a[i]");
  if (trips <= 1000 && one_in(2)) {
    open_loop("j", "0", one_in(2) ? "i" : kernel.trips);
    write_fold("b[j]");
    close_block();
  } else {
    declare("y", "b[i]");
    write_steps(4);
  }
  close_parallel_loop("i");
}

#define FAMILY(name, weight) {#name, name, weight}
static const struct {
  const char *name;
  void (*write)(void);
  int weight;
} FAMILIES[] = {
    FAMILY(streaming, 7),   FAMILY(elementwise, 15),   FAMILY(conditional, 9), FAMILY(short_rows, 8),
    FAMILY(long_rows, 4),   FAMILY(pairs, 14),         FAMILY(matrix, 8),      FAMILY(stencil, 6),
    FAMILY(product, 9),     FAMILY(sparse_rows, 6),    FAMILY(data_dependent, 8),
    FAMILY(two_loops, 4),   FAMILY(fixed_size, 3),
};

const char *write_random_family(void) {
  int total = 0;
  for (size_t f = 0; f < COUNT(FAMILIES); f++)
    total += FAMILIES[f].weight;
  size_t chosen = 0;
  for (int ticket = draw(total); ticket >= FAMILIES[chosen].weight; chosen++)
    ticket -= FAMILIES[chosen].weight;
  FAMILIES[chosen].write();
  close_all_blocks();
  return FAMILIES[chosen].name;
}
