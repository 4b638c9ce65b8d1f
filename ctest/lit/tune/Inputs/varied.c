// Code on which every action of tune makes a difference, on each of its targets.

#define KEEP __attribute__((noinline))
#define FOUR(x) x x x x

struct record { int key, count; short flags; char name[10]; long total; struct record *next; };
extern struct record table[16];
extern volatile int sink;
int next(int), other(int, int);
void note(const char *, int, long);

KEEP static int leaf(int x) { return sink = x * 3; }
void forwards(int x) { leaf(x + 1); }
int keeps(int x, int y) { return leaf(x) + leaf(y) * x - y; }

int dispatch(int code, int x) {
  switch (code) {
  case 0: return next(x) + 1;
  case 1: x += next(3); break;
  case 2: note("two", x, 2); break;
  case 3: return other(x, 7) * 5;
  case 4: x ^= sink; break;
  case 5: sink = x; break;
  case 6: x = next(x) - next(1); break;
  case 7: note("seven", 7, x); break;
  case 9: x = other(1, x); break;
  case 10: x <<= sink; break;
  }
  return x + code;
}

long walk(int count, int stride, const int *in, int *out, const int *scale) {
  long total = 0;
  for (int row = 0; row < count; row++) {
    for (int column = 0; column < stride; column++) {
      out[row * stride + column] = in[column * 3 + 1] * *scale + in[row + 2] + (count + stride + column + 5);
      total += table[column & 15].count + 0x12345;
    }
    if (next(row) > 0x12345)
      total += table[row + 1].key + table[row + 2].key;
  }
  return total;
}

int counts(int limit, int step) {
  int turns = 0, index;
  for (index = 0; index < limit; index++)
    turns += step, sink = turns;
  for (short small = 0; small < 40; small++)
    table[small & 15].total += small;
  return index + turns;
}

int searches(struct record *record, int key, int a, int b) {
  int found = 0, spare = a * b + key, bits = a ^ (b << 3);
  if (!record)
    return -1;
  while (record && record->key != key) {
    if (record->flags & 4)
      found += record->count, a = b;
    else if (record->count > 70000)
      found -= other(record->count, 70001), b = found;
    else if (record->name[2] == 'x')
      break;
    record = record->next;
  }
  if (found > 70002)
    return spare + 70003;
  return record ? a + found : b + bits;
}

int partly(int *cell, int a, int b, int c) {
  int sum = 0;
  if (c > 3)
    sum = *cell + (a + b), sink = 1;
  else if (c < -9)
    cell[1] = a;
  if (sum > 100)
    next(1), cell[2] = a + 7, note("one", a, b);
  else
    next(1), cell[3] = b + 9, note("one", a, c);
  return sum + (c + b + a) + (a + b) + *cell;
}

void registers(volatile unsigned *unit, int mode) {
  if (mode & 1)
    *(volatile unsigned *)0x40021004 = 0x1234561, *(volatile unsigned *)0x40021008 = 0x1234565;
  for (int turn = next(0); turn; turn = next(turn))
    if (turn == mode)
      *(volatile unsigned *)0x4002100c = 0x1234569, unit[turn] = 0x1234561;
  if (mode & 2)
    *(volatile unsigned *)0x40021010 = 0x1234565;
}

void crowded(volatile int *out, int count) {
  int a = next(0), b = next(1), c = next(2), d = next(3), e = next(4), f = next(5), g = next(6), h = next(7);
  int i = next(8), j = next(9), k = next(10), l = next(11), m = next(12), n = next(13);
  FOUR(if (next(8)) *out = next(9) + count;)
  for (int row = count; row; row--) {
    for (int column = next(row); column; column = next(column))
      a = next(a + b), c = next(c + d), e = next(e + f), g = next(g + h), *out = 90000;
    if (row & 1)
      i += j * k, l ^= m + n, *out = 90000;
    while (*out)
      j += i ^ l, k -= m & n, m += j, n ^= k;
  }
  FOUR(if (next(8)) *out = next(9) + count;)
  out[1] = a + c + e + g, out[2] = i + j + k + l + m + n;
}

void mixes(unsigned *state, const unsigned *key, int rounds) {
  unsigned a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5];
  while (rounds--) {
    a += b & c, d ^= a >> 3, e -= (d | f) * key[1], f += e ^ b ^ key[2];
    b = (b & f) - a + key[3], c = (c | e) + d * key[4], key += 2;
  }
  state[0] = a, state[1] = b, state[2] = c, state[3] = d, state[4] = e, state[5] = f;
}

struct grid { int head[5], cells[8][6], tail[9]; };
int offsets(struct grid *grid, long row, long column, int *list) {
  long at = row + 5;
  grid->tail[column] = list[at], grid->cells[row][column] = list[column + at];
  grid->cells[column + 1][row + 2] = grid->tail[row], sink = at;
  return grid[row].tail[column] + grid[row].cells[1][column];
}

// The two sums are equal, which shows only once the loops are gone.
int sums(int a, int b, int c, int *list, int count) {
  int one = a, two = b;
  for (int turn = 0; turn < 2; turn++)
    one += turn ? b : c, two += list[0] * 0 + (turn ? a : c);
  for (int turn = 0; turn < count; turn++)
    list[turn] = (turn + a) * b + (c + turn + a) - (list[1] | a) + (b - turn);
  sink = a - b - c, sink = b - (c - a), sink = (a << 2) + a * b + a * c;
  return other(one, two);
}

void invariant(int *restrict total, const int *restrict list, int a, int b) {
  do
    *total += *list++ * (a / 3 + b), sink = a * b;
  while (sink);
}

void far(volatile unsigned *unit, int mode) {
  if (__builtin_expect(mode == 1, 0))
    unit[0] = (unit[4] & 0x7654321) + 0x7654325;
  next(1);
  if (__builtin_expect(next(2) == 1, 0))
    unit[1] = (unit[5] ^ 0x7654321) + 0x7654325;
  sink = 1;
}

#define SIX(x) x(0) x(1) x(2) x(3) x(4) x(5)
#define DECLARE(n) extern int list##n[], more##n[];
#define USE(n) sink = list##n[turn] + 0x50##n * more##n[turn]; if (sink) other(list##n[sink], more##n[sink]);
SIX(DECLARE)
void addresses(int a, int b, int c) {
  for (int turn = next(a); turn; turn = next(b + c)) {
    SIX(USE)
    while (sink) { SIX(USE) }
  }
}

#define STEP(n) record->count += n, record->total ^= record->key, record->flags |= 8, record->name[1] = 3;
#define HANDLER(name, n)                                                                           \
  int name(struct record *record, int x) {                                                         \
    note("enter", 70000, x), STEP(1) STEP(5) sink = n;                                             \
    if (other(x, n))                                                                               \
      STEP(1) sink = n + 1; STEP(5) note("enter", 70000, x);                                       \
    STEP(n % 2) sink = 2; STEP(7)                                                                  \
    return next(record->key) + x;                                                                  \
  }
HANDLER(first, 1) HANDLER(second, 2) HANDLER(third, 3) HANDLER(fourth, 4) HANDLER(fifth, 5) HANDLER(sixth, 6)

unsigned walk_length(void) {
  unsigned steps = 0;
  for (unsigned at = 27; at != 1; at = at & 1 ? 3 * at + 1 : at >> 1)
    steps++;
  return steps;
}

void reset(int (*totals)[8]) { __builtin_memset(__builtin_assume_aligned(totals, 4), 0, sizeof *totals); }

int first_past(int at, int stride, const volatile int *end) {
  while (at < *end) at += stride;
  return at;
}

void fill_reading(int *), check_reading(int *), send_reading(int *);

void report_reading(void) {
  int reading;
  fill_reading(&reading), check_reading(&reading), send_reading(&reading);
}

int pass_on(int kind, int *value) {
  for (;; kind = *value) {
    if (kind == 3) check_reading(value + 1), value[2] = kind, send_reading(value);
    else if (kind > 90) fill_reading(value), send_reading(value + 7);
    else if (kind < -5) check_reading(0), check_reading(value), send_reading(0);
    else if (kind & 8) fill_reading(0), fill_reading(value + 2);
    else return kind;
  }
}
