// Hot loops that call small functions, one of which has a long and unlikely path.

#include "common.h"

static struct queue {
    uint32_t items[16], count, spills, sum;
} queue;
static uint32_t samples[96], scaled[96];

void enqueue(struct queue *into, uint32_t item) {
    if (__builtin_expect(into->count == COUNT(into->items), 0)) {
        record(into->items[0] + into->items[3]), record(into->items[5] ^ into->items[7]);
        record(into->items[9] - into->items[11]), record(into->items[13] | into->items[15]);
        record(++into->spills), record(into->sum);
        into->count = into->sum = 0;
    }
    into->items[into->count++] = item;
    into->sum += item;
}

uint32_t blend(uint32_t one, uint32_t other) { return one + 2 * other + (other >> 3) + samples[one & 63]; }

__attribute__((hot)) KEPT void scale(uint32_t *restrict to, const uint32_t *from, uint32_t count) {
    for (uint32_t index = 0; index < count; index++)
        to[index] = from[index] + (from[index] >> 2);
}

__attribute__((hot)) void follow_paths(void) {
    const uint32_t count = opaque(COUNT(samples) - 3);
    for (uint32_t index = 0; index < count; index++)
        samples[index] = blend(index, opaque(index));
    scale(scaled, samples, count);
    for (uint32_t index = 0; index < count; index++)
        enqueue(&queue, blend(scaled[index], index));
    record_bytes(&queue, sizeof queue);
}
