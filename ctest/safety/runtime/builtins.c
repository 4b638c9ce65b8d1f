// The library functions that clang's output for integer programs calls.
//
// Compile with -O1 -ffreestanding, or some of them become calls to themselves.

#include <stddef.h>
#include <stdint.h>

void *memmove(void *to, const void *from, size_t count) {
    char *target = to;
    const char *source = from;
    if ((uintptr_t)to < (uintptr_t)from)
        while (count--)
            *target++ = *source++;
    else
        while (count--)
            target[count] = source[count];
    return to;
}

void *memcpy(void *to, const void *from, size_t count) { return memmove(to, from, count); }

void *memset(void *to, int value, size_t count) {
    while (count--)
        ((char *)to)[count] = value;
    return to;
}

#if defined __arm__ || defined __riscv

// As a vector, so that Arm returns it in four registers, as its ABI asks.
typedef uint64_t division __attribute__((vector_size(16)));
enum { QUOTIENT, REMAINDER };

static division divide_unsigned(uint64_t dividend, uint64_t divisor) {
    uint64_t quotient = 0, remainder = 0;
    for (int bit = 63; bit >= 0; bit--) {
        remainder = remainder << 1 | (dividend >> bit & 1);
        if (remainder >= divisor) {
            remainder -= divisor;
            quotient |= (uint64_t)1 << bit;
        }
    }
    return (division){quotient, remainder};
}

static uint64_t negate_if(int condition, uint64_t value) { return condition ? -value : value; }

static division divide_signed(int64_t a, int64_t b) {
    division magnitudes = divide_unsigned(negate_if(a < 0, a), negate_if(b < 0, b));
    return (division){negate_if((a < 0) != (b < 0), magnitudes[QUOTIENT]),
                      negate_if(a < 0, magnitudes[REMAINDER])};
}

#endif

#if defined __arm__

division __aeabi_uldivmod(uint64_t a, uint64_t b) { return divide_unsigned(a, b); }
division __aeabi_ldivmod(int64_t a, int64_t b) { return divide_signed(a, b); }
uint64_t __aeabi_llsl(uint64_t value, int bits) { return value << bits; }
uint64_t __aeabi_llsr(uint64_t value, int bits) { return value >> bits; }
int64_t __aeabi_lasr(int64_t value, int bits) { return value >> bits; }

#define MEMORY_FUNCTIONS(alignment)                                                               \
    void __aeabi_memcpy##alignment(void *to, void *from, size_t n) { memmove(to, from, n); }      \
    void __aeabi_memmove##alignment(void *to, void *from, size_t n) { memmove(to, from, n); }     \
    void __aeabi_memset##alignment(void *to, size_t n, int value) { memset(to, value, n); }       \
    void __aeabi_memclr##alignment(void *to, size_t n) { memset(to, 0, n); }
MEMORY_FUNCTIONS()
MEMORY_FUNCTIONS(4)
MEMORY_FUNCTIONS(8)

#elif defined __riscv

uint64_t __udivdi3(uint64_t a, uint64_t b) { return divide_unsigned(a, b)[QUOTIENT]; }
uint64_t __umoddi3(uint64_t a, uint64_t b) { return divide_unsigned(a, b)[REMAINDER]; }
int64_t __divdi3(int64_t a, int64_t b) { return divide_signed(a, b)[QUOTIENT]; }
int64_t __moddi3(int64_t a, int64_t b) { return divide_signed(a, b)[REMAINDER]; }
uint64_t __ashldi3(uint64_t value, int bits) { return value << bits; }
uint64_t __lshrdi3(uint64_t value, int bits) { return value >> bits; }
int64_t __ashrdi3(int64_t value, int bits) { return value >> bits; }

#endif
