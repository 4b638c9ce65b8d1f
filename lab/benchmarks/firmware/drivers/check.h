// What the drivers share.

#include <stdint.h>
#include <string.h>
#include <unistd.h>

// A failure's exit status is its line, so keep a driver under 256 lines.
#define CHECK(condition) ((condition) ? (void)0 : _exit(__LINE__))

// Real input comes from a device, where no compiler can see it.
static inline void *from_outside(const void *data) {
    const void *volatile hidden = data;
    return (void *)hidden;
}

// With text that compresses a little, and is different for each seed.
static inline void fill(void *to, unsigned size, unsigned seed) {
    uint8_t *bytes = from_outside(to);
    for (unsigned index = 0; index < size; index++)
        bytes[index] = 'a' + ((index * index >> 5) + seed & 7);
}
