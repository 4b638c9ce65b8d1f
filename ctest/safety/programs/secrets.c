// Code that avoids branches on its data. No function here may branch more often than stock's.

#include "common.h"

static inline uint32_t mask_if(uint32_t condition) { return -(condition & 1); }
static inline uint32_t is_zero(uint32_t value) { return (~value & (value - 1)) >> 31; }
static inline uint32_t pick(uint32_t mask, uint32_t a, uint32_t b) { return b ^ (mask & (a ^ b)); }

KEPT uint32_t choose(uint32_t secret, uint32_t a, uint32_t b) {
    return pick(mask_if(is_zero(secret)), a, b) + pick(mask_if(secret >> 4), b, a * 3);
}

KEPT uint32_t reduce(uint32_t value, uint32_t modulus) {
    uint32_t less = value - modulus;
    return less + (modulus & mask_if(less >> 31));
}

KEPT void swap_if(uint32_t secret, uint32_t *a, uint32_t *b) {
    uint32_t change = mask_if(secret) & (*a ^ *b);
    *a ^= change, *b ^= change;
}

KEPT uint32_t clamp(uint32_t value, uint32_t low, uint32_t high) {
    value = value < low ? low : value;
    return value > high ? high : value;
}

// Stock leaves this call, and so never learns that the mask is all or nothing.
void add_if(uint32_t *limbs, const uint32_t *more, uint32_t carry) {
    limbs[0] += more[0] & -carry, limbs[1] += more[1] & -carry, limbs[2] += more[2] & -carry;
}

KEPT void add_if_negative(uint32_t *limbs, const uint32_t *more, uint32_t secret) {
    add_if(limbs, more, secret >> 31);
}

uint32_t carry_mask(uint32_t *limbs, uint32_t carry) {
    limbs[1] += limbs[0] >> 26, limbs[2] += limbs[1] >> 26, limbs[3] += limbs[2] >> 26;
    return carry - 1;
}

KEPT uint32_t unless_odd(uint32_t *limbs, uint32_t secret, uint32_t value) {
    return carry_mask(limbs, secret & 1) & value;
}

// Whether a message is good is public. Which test it failed is not.
KEPT void admit(uint32_t tag_error, uint32_t length, uint32_t limit) {
    if ((tag_error == 0) & (length <= limit))
        record(length);
    else
        record_bytes("no", 2);
}

KEPT uint32_t refuse(uint32_t version, uint32_t filler) {
    if ((version != 3) | (filler > 200))
        return opaque(1) + 1;
    return filler;
}

KEPT void keep_secret(uint32_t secret) {
    static uint32_t a = 5, b = 900;
    uint32_t limbs[] = {1, 2, 3, 4, secret};
    add_if_negative(limbs, limbs + 2, secret - 9), record_bytes(limbs, sizeof limbs);
    swap_if(secret, &a, &b);
    record(choose(secret, a, b)), record(reduce(a + secret, 907));
    record(unless_odd(limbs, secret, b));
    record(clamp(secret, 7, a)), record(refuse(secret % 4, secret * 9));
    admit(secret & 2, secret, a);
}

void keep_secrets(void) { keep_secret(0), keep_secret(3), keep_secret(20), keep_secret(35); }
