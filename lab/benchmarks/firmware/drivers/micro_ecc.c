// Agrees on a secret and checks a signature, on the curve P-256.

#include "check.h"
#include "uECC.h"

enum { BYTES = 32 };

static struct party {
    uint8_t private[BYTES], public[2 * BYTES], secret[BYTES];
} device, server;

static int draw(uint8_t *to, unsigned size) {
    static uint32_t state = 1;
    while (size--)
        *to++ = (state = state * 1664525 + 1013904223) >> 24;
    return 1;
}

int main(void) {
    static uint8_t compressed[BYTES + 1], received[2 * BYTES], hash[BYTES], signature[2 * BYTES];
    uECC_Curve curve = uECC_secp256r1();
    uECC_set_rng(draw);
    CHECK(uECC_make_key(device.public, device.private, curve));
    CHECK(uECC_make_key(server.public, server.private, curve));

    uECC_compress(server.public, compressed, curve);
    uECC_decompress(from_outside(compressed), received, curve);
    CHECK(uECC_valid_public_key(received, curve));
    CHECK(uECC_shared_secret(received, device.private, device.secret, curve));
    CHECK(uECC_shared_secret(device.public, server.private, server.secret, curve));
    CHECK(!memcmp(device.secret, server.secret, BYTES));

    fill(hash, BYTES, 0);
    CHECK(uECC_sign(server.private, hash, BYTES, signature, curve));
    CHECK(uECC_verify(received, hash, BYTES, signature, curve));
    hash[5]++;
    CHECK(!uECC_verify(received, hash, BYTES, signature, curve));
    return 0;
}
