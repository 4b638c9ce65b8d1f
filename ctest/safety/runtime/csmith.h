// Replaces Csmith's header, so that its programs need no C library.

#include <float.h>
#include <limits.h>
#include <stdint.h>

#define STATIC static
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define FUNC_NAME(name) (safe_##name)

// Only the floating-point wrappers use these, and no program calls them.
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#define ldexp __builtin_ldexp
#define ldexpf __builtin_ldexpf

#include <safe_math.h>

void add_to_checksum(uint64_t value);

#define transparent_crc(value, name, print) add_to_checksum(value)
#define crc32_gentab()
#define platform_main_begin()
#define platform_main_end(checksum, print)
