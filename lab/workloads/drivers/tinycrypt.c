// tinycrypt ROUNDS: agrees on a key, seals packets with it, and signs their digest.
#include "common.h"
#include <tinycrypt/ccm_mode.h>
#include <tinycrypt/ecc_dh.h>
#include <tinycrypt/ecc_dsa.h>
#include <tinycrypt/sha256.h>

int default_CSPRNG(uint8_t *bytes, unsigned size) {
    while (size--) bytes[size] = next_random();
    return 1;
}

int main(int argc, char **argv) {
    static uint8_t public[64], private[32], shared[32], digest[32], signature[64], nonce[13];
    static uint8_t plain[240], sealed[sizeof plain + 8];
    uECC_Curve curve = uECC_secp256r1();
    uECC_set_rng(default_CSPRNG);
    for (int round = 0; round < atoi(argv[1]); round++) {
        struct tc_aes_key_sched_struct keys;
        struct tc_ccm_mode_struct mode;
        struct tc_sha256_state_struct hash;
        CHECK(uECC_make_key(public, private, curve));
        CHECK(uECC_shared_secret(public, private, shared, curve));
        CHECK(tc_aes128_set_encrypt_key(&keys, shared));
        CHECK(tc_ccm_config(&mode, &keys, nonce, 13, 8));
        tc_sha256_init(&hash);
        for (int packet = 0; packet < 100; packet++) {
            CHECK(tc_ccm_generation_encryption(sealed, 248, shared, 4, plain, 240, &mode));
            CHECK(tc_ccm_decryption_verification(plain, 240, shared, 4, sealed, 248, &mode));
            tc_sha256_update(&hash, sealed, sizeof sealed);
        }
        tc_sha256_final(digest, &hash);
        CHECK(uECC_sign(private, digest, 32, signature, curve));
        CHECK(uECC_verify(public, digest, 32, signature, curve));
    }
    printf("%d\n", digest[0]);
}
