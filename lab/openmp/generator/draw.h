// One seeded stream of choices. C leaves the order of a call's arguments open, so an expression
// draws at most once: otherwise two compilers would build generators that write different kernels.
#pragma once

#include <stdbool.h>

#define COUNT(options) (sizeof(options) / sizeof *(options))
#define PICK(options) (options)[draw(COUNT(options))]
#define ONE_OF(...) PICK(((const char *const[]){__VA_ARGS__}))
#define NUMBER(...) PICK(((const int[]){__VA_ARGS__}))

int draw(int bound);

static inline bool one_in(int odds) { return draw(odds) == 0; }
