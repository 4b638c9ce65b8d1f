// With stock's optimiser this file needs no helper, and under _FORTIFY_SOURCE its copies are
// checked. Both depend on what is inlined and folded.

#include "common.h"
#include <string.h>

// Each divisor and factor is a power of two, and each real number a constant.
static inline uint64_t in_units(uint64_t ticks, uint64_t unit) { return ticks / unit; }
static inline uint32_t slot(uint32_t position, uint32_t slots) { return position % slots; }
static inline uint64_t scaled(uint64_t value, uint64_t factor) { return value * factor; }
static inline uint32_t ticks_in(double seconds) { return seconds * 32768; }

KEPT uint32_t schedule(uint64_t now) {
    uint64_t sum = in_units(now, 1024) + in_units(now + 5, 64) + scaled(now, 4) + scaled(~now, 32);
    return slot(sum, 256) + slot(sum >> 32, 16) + ticks_in(0.5) + ticks_in(0.125);
}

// Stock walks these with additions, which matters on a core that cannot multiply.
struct job {
    uint32_t priority;
    uint8_t name[23], is_due;
};

KEPT uint32_t most_urgent(const struct job *jobs, int count) {
    uint32_t best = 0;
    for (int index = 0; index < count; index++)
        if (jobs[index].is_due && jobs[index].priority > best)
            best = jobs[index].priority;
    return best;
}

KEPT void draw_diagonal(uint8_t *screen, int pitch, int length) {
    for (int step = 0; step < length; step++)
        screen[step * pitch + step] ^= step + 1;
}

KEPT uint32_t every_nth(const uint8_t *bytes, unsigned gap, unsigned count) {
    uint32_t mixed = 0;
    for (unsigned index = 0; index < count; index++)
        mixed ^= bytes[index * gap] + index;
    return mixed;
}

// Each calls another function of the C library, so that a lost check shows among the symbols.
static inline void copy(void *to, const void *from, size_t count) { memcpy(to, from, count); }
static inline void fill(void *to, size_t count) { memset(to, 0x55, count); }
static inline void shift(char *text, size_t count) { memmove(text + 1, text, count); }
static void name(char *to, const char *from) { strcpy(to, from), record(to[0]); }

KEPT void build_message(const char *text, size_t length) {
    char header[12], body[40], title[16], footer[20];
    fill(header, length), fill(body, length + 9), fill(footer, length + 1);
    copy(body + 2, text, length);
    shift(footer, length);
    name(title, text);
    record_bytes(header, length), record_bytes(body, length + 9), record_bytes(footer, length);
}

void stay_lean(void) {
    static struct job jobs[] = {{4, "a", 1}, {9, "b", 0}, {7, "c", 1}};
    static uint8_t screen[64];
    uint32_t registers[4];
    configure(registers, opaque(0x87654321));
    record_bytes(registers, sizeof registers);
    record(schedule((uint64_t)opaque(77) << 31));
    record(most_urgent(jobs, opaque(3)));
    draw_diagonal(screen, opaque(8), opaque(7));
    record(every_nth(screen, opaque(9), opaque(7)));
    build_message(opaque(1) ? "checked" : "", opaque(7));
}
