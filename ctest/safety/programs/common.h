// One program in several files, with what Csmith never writes. Each file hashes its results.

#pragma once
#include <stddef.h>
#include <stdint.h>

#define KEPT __attribute__((noinline))
#define COUNT(array) (sizeof(array) / sizeof *(array))

#ifdef __cplusplus
extern "C" {
#endif

// In main.c, where no other file's optimiser sees them.
void record(uint32_t value);
void record_bytes(const void *bytes, size_t count);
void record_pair(const void *first, const void *second);
uint32_t opaque(uint32_t value);
void assertion_failed(void), bad_width(void), bad_channel(void);

void configure(uint32_t *registers, uint32_t value);
void drive_devices(void), make_calls(void), do_arithmetic(void), stay_lean(void);
void keep_secrets(void), clean_up(void), throw_exceptions(void), run_twins(void), use_constants(void);
void follow_paths(void);

#ifdef __cplusplus
}
#endif
