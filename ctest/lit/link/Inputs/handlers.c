// Enough alike for every policy to have choices.

#ifndef SIZE
#define SIZE 9
#endif

struct record { int count, total, key, flags, items[9]; };
extern volatile int sink;
int next(int);
void note(const char *, int, int);

static int scaled(int value, int by) { return by > 3 ? value * by + 1 : next(value) ^ by; }

#define STEP(n) record->count += n, record->total ^= record->key, record->flags |= 8, sink = record->count;
#define HANDLER(name, n, size)                                                                     \
  static int name(struct record *record, int x) {                                                  \
    note("enter", 70000, x), STEP(1) STEP(5)                                                       \
    for (int at = 0; at < size; at++)                                                              \
      if (record->items[at] > x + n)                                                               \
        x += scaled(record->items[at], n) << n;                                                    \
    switch (next(x)) {                                                                             \
    case n: STEP(2) break;                                                                         \
    case 20: note(#name, 70000, x); break;                                                         \
    case 21: x = -x;                                                                               \
    }                                                                                              \
    STEP(n % 2) STEP(7)                                                                            \
    return next(record->key) + x;                                                                  \
  }
HANDLER(first, 1, SIZE) HANDLER(second, 2, x) HANDLER(third, 3, 5)
HANDLER(fourth, 4, sink) HANDLER(fifth, 5, record->count) HANDLER(sixth, 6, 7)

int (*const handlers[6])(struct record *, int) = {first, second, third, fourth, fifth, sixth};
