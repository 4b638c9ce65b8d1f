// Numbers that are wider than a register, or that live in other registers.

#include "common.h"

static void record_wide(uint64_t value) { record(value), record(value >> 32); }

KEPT static void record_real(long double value) {
    record(value != value ? 1 : value > 4e9L || value < 0 ? 2 : (uint32_t)value);
}

// On x86-64 these use all of the x87 stack, so a caller can leave nothing there.
KEPT static long double determinant(const long double *m) {
    long double a = m[0], b = m[1], c = m[2], d = m[3], e = a + d, f = b - c;
    for (int round = 0; round < 3; round++)
        a += e / 8, b -= f / 4, c += a / 16, d -= b / 32, e += c / 64, f += d / 2;
    return a * d - b * c + e * f;
}

KEPT static void relax(long double *m) {
    long double a = m[0], b = m[1], c = m[2], d = m[3];
    for (int round = 0; round < 4; round++)
        a = (a + b * c) / 3, b = (b + d) / 2, c = (c + a) / 5, d = (d * a + 1) / 7;
    m[0] = a + 1, m[1] = b + 2, m[2] = c + 3, m[3] = d + 4;
}

KEPT long double settle(long double start) {
    long double m[] = {start, start + 1, 2, 3};
    long double low = start, high = 2 * start, sum = start + 3, square = start * start, last = 1;
    for (uint32_t round = start; round < 6; round++) {
        relax(m);
        low += m[0], high += low, sum += high, square += sum, last += square;
    }
    return low + high + sum + square + last;
}

KEPT long double compare_matrices(long double start) {
    long double m[] = {start, 1, 2, 3, 5};
    long double first = determinant(m), second = determinant(m + 1);
    return first * first + second * second + start;
}

KEPT static float blend(float from, float to, float share) { return from + (to - from) * share; }

KEPT double filter(const int16_t *samples, size_t count, double gain) {
    double level = 0, peak = 0;
    float smooth = 0;
    for (size_t index = 0; index < count; index++) {
        smooth = blend(smooth, samples[index], 0.25f);
        level = level * 0.5 + gain * smooth;
        peak = level > peak ? level : peak;
    }
    return peak * peak + level * level;
}

KEPT uint64_t power(uint64_t base, uint64_t exponent, uint32_t modulus) {
    uint64_t result = 1;
    for (base %= modulus; exponent; exponent >>= 1, base = base * base % modulus)
        if (exponent & 1)
            result = result * base % modulus;
    return result;
}

KEPT int64_t rescale(int64_t value, int64_t by, unsigned shift) {
    int64_t product;
    if (__builtin_add_overflow(value, by * 1024, &product) || (shift > 40 && value < by))
        return INT64_MIN;
    return (product >> shift) / by + product % 1000;
}

KEPT void convolve(uint32_t *out, const uint32_t *in, int width, int height) {
    for (int y = 1; y + 1 < height; y++)
        for (int x = 1; x + 1 < width; x++) {
            int at = y * width + x;
            out[at] = in[at - 1] + in[at + 1] + 0x12345 * in[at + 2 - width] + (in[at] ^ 0x12345);
        }
}

void do_arithmetic(void) {
    static const int16_t samples[] = {3, -800, 45, 32767, -32768, 9, 1200, -1};
    uint32_t image[2][30] = {{0}};
    for (uint32_t n = 1; n < opaque(5); n++) {
        record_real(settle(n) * 100), record_real(compare_matrices(n) * 100);
        record_real(filter(samples, 4 + n, n / 8.0));
        record_wide(power(0x123456789abcull * n, 1000003ull << n, 4294967291u));
        record_wide(rescale(-((int64_t)n << 50), n + 6, 11 * n));
        image[n & 1][8 + n] += n;
        convolve(image[~n & 1], image[n & 1], 6, 5);
    }
    record_bytes(image, sizeof image);
}
