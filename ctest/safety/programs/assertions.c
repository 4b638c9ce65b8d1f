// With stock's optimiser no assertion here is left for the linker to fail.

#include "common.h"

static inline void store(uint32_t *to, uint32_t value, unsigned width) {
    if (width != 8 && width != 16 && width != 32)
        bad_width();
    *to = width == 32 ? value : value & ((1u << width) - 1);
}

static inline uint32_t channel_mask(unsigned channel) {
    if (channel > 11)
        bad_channel();
    return 0x101u << channel;
}

struct layout {
    unsigned header, payload;
};

static inline void check_layout(const struct layout *layout) {
    if (layout->header + layout->payload > 64)
        assertion_failed();
}

KEPT void configure(uint32_t *registers, uint32_t value) {
    struct layout packet;
    packet.header = 16, packet.payload = 48;
    check_layout(&packet);
    while (opaque(value) & 1)
        value >>= 1;
    store(registers, value, 8), store(registers + 1, value, 16), store(registers + 2, value, 32);
    registers[3] = channel_mask(2) | channel_mask(7) | channel_mask(11);
}
