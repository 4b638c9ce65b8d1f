// monocypher ROUNDS: derives a key from a password, then agrees on keys, seals and signs.
#include "common.h"
#include "monocypher.h"
#include "optional/monocypher-ed25519.h"

int main(int argc, char **argv) {
    static uint8_t text[32768], seed[32], secret[64], public[32], shared[32], tag[64], nonce[24];
    crypto_argon2_config cost = {CRYPTO_ARGON2_ID, 8192, 3, 1};
    crypto_argon2_inputs password = {(const uint8_t *)"password", nonce, 8, 16};
    crypto_argon2(seed, 32, malloc(8192 * 1024), cost, password, crypto_argon2_no_extras);
    for (int round = 0; round < atoi(argv[1]); round++) {
        crypto_x25519_public_key(public, seed);
        crypto_x25519(shared, seed, public);
        crypto_aead_lock(text, tag, shared, nonce, NULL, 0, text, sizeof text);
        CHECK(!crypto_aead_unlock(text, tag, shared, nonce, NULL, 0, text, sizeof text));
        crypto_ed25519_key_pair(secret, public, seed);
        crypto_ed25519_sign(tag, secret, text, 4096);
        CHECK(!crypto_ed25519_check(tag, public, text, 4096));
        crypto_blake2b_keyed(seed, 32, shared, 32, text, sizeof text);
    }
    printf("%d\n", seed[0]);
}
