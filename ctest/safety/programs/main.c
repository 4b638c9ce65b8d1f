#include "common.h"
#include <stdio.h>
#include <stdlib.h>

static uint32_t hash;

KEPT void record(uint32_t value) { hash = (hash ^ value) * 0x01000193 + (hash >> 19); }

KEPT void record_bytes(const void *bytes, size_t count) {
    for (size_t index = 0; index < count; index++)
        record(((const unsigned char *)bytes)[index]);
}

KEPT void record_pair(const void *first, const void *second) {
    record(*(const uint32_t *)first * 3 + *(const uint32_t *)second);
}

KEPT uint32_t opaque(uint32_t value) {
    volatile uint32_t copy = value;
    return copy;
}

// A real build leaves these undefined. Here, an object that needs one fails the comparison.
void assertion_failed(void) { abort(); }
void bad_width(void) { abort(); }
void bad_channel(void) { abort(); }

#ifdef __wasm__
static void jump_about(void) {}
#else
#include <setjmp.h>

static jmp_buf *handler;

static uint32_t descend(uint32_t depth, uint32_t limit) {
    if (depth == limit)
        longjmp(*handler, depth);
    uint32_t before = opaque(depth * 7);
    return descend(depth + 1, limit) ^ before;
}

static uint32_t protected_call(uint32_t limit) {
    jmp_buf here, *const outer = handler;
    volatile uint32_t attempts = 0;
    handler = &here;
    setjmp(here);
    if (++attempts < 4)
        record(limit > 2 ? protected_call(limit - 1) : descend(0, limit));
    handler = outer;
    return attempts + limit;
}

static void jump_about(void) { record(protected_call(opaque(4))); }
#endif

#if __has_feature(address_sanitizer)
static uint32_t element(const uint32_t *array, uint32_t index) { return array[index]; }

void __asan_on_error(void) {
    puts("the overflow is caught");
    fflush(stdout);
    _Exit(0);
}

static void overflow(void) {
    uint32_t *array = calloc(opaque(4), sizeof *array);
    record(element(array, opaque(3)) + element(array, opaque(4)));
}
#else
static void overflow(void) {}
#endif

int main(void) {
    static void (*const volatile parts[])(void) = {
        drive_devices, make_calls, do_arithmetic, stay_lean, keep_secrets, jump_about, clean_up,
        run_twins, use_constants, follow_paths,
#ifdef HAS_CXX
        throw_exceptions,
#endif
    };
    for (unsigned index = 0; index < COUNT(parts); index++) {
        hash = 0;
        parts[index]();
        printf("part %u: %08lx\n", index, (unsigned long)hash);
    }
    overflow();
}
