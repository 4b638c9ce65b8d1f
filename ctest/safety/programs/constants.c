// Loops that depend only on constants or step early, and this file's only uses of two helpers.

#include "common.h"

static const uint8_t next[] = {3, 5, 0, 6, 7, 4, 1, 2};

KEPT uint32_t longest_walk(void) {
    uint32_t most = 0;
    for (uint32_t start = 1; start < 12; start++) {
        uint32_t steps = 0;
        for (uint32_t at = start; at != 1; at = at & 1 ? 3 * at + 1 : at >> 1)
            steps++;
        most = steps > most ? steps : most;
    }
    return most;
}

KEPT uint32_t swapped_through_table(uint32_t bias) {
    uint32_t one = 1, other = 2, at = 0;
    do {
        uint32_t kept = one;
        one = other + at, other = kept ^ 0x35;
        if (one == 999)
            record(at);
    } while ((at = next[at]) != 0);
    return bias ? one + bias : other;
}

KEPT int32_t skip_rows(int32_t rows) {
    int32_t at = 0;
    for (int32_t row = 0; row < rows; row++)
        while (at < rows)
            at += rows - row;
    return at;
}

KEPT uint32_t first_marked(const volatile uint8_t *marks, uint32_t stride) {
    uint32_t at = 0;
    while (marks[at] != 7)
        at += stride;
    return at;
}

KEPT void record_twice(uint32_t seed) {
    uint32_t pair[2] = {seed, ~seed};
    record_pair(pair, &seed);
    if (opaque(seed) > 2)
        record_pair(&seed, pair);
    record_bytes(pair, sizeof pair);
}

KEPT int64_t eighths(int64_t time) { return time / 8 + (time + 3) % 4096; }

struct totals {
    uint32_t before, counts[6], after;
};

KEPT void reset(struct totals *totals) { __builtin_memset(totals->counts, 0, sizeof totals->counts); }

void use_constants(void) {
    static struct totals totals = {1, {2, 3, 4, 5, 6, 7}, 8};
    static const int64_t times[] = {0, 7, 8, -1, -7, -8, -9, -4099, INT64_MIN, INT64_MAX - 3};
    record(longest_walk()), record(swapped_through_table(opaque(0))), record(swapped_through_table(opaque(5)));
    for (uint32_t index = opaque(0); index < COUNT(times); index++) {
        int64_t result = eighths(times[index]);
        record_bytes(&result, sizeof result);
    }
    record(skip_rows(opaque(9))), record(skip_rows(opaque(0))), record(first_marked(next, opaque(2)));
    record_twice(opaque(1)), record_twice(opaque(3));
    reset(&totals);
    record_bytes(&totals, sizeof totals);
}
