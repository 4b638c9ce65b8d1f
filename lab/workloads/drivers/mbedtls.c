// mbedtls ROUNDS: the library's own tests of its ciphers and signatures, then some bulk work.
#include "common.h"
#include <mbedtls/cipher.h>
#include <mbedtls/ecp.h>
#include <mbedtls/md.h>
#include <mbedtls/rsa.h>
#include <mbedtls/x509.h>

int main(int argc, char **argv) {
    static unsigned char plain[16384], sealed[sizeof plain + 16], key[32], digest[64];
    const char *ciphers[] = {"AES-256-GCM", "AES-256-CCM", "CHACHA20-POLY1305"};
    const char *hashes[] = {"SHA1", "SHA256", "SHA512"};
    for (int round = 0; round < atoi(argv[1]); round++) {
        CHECK(!mbedtls_rsa_self_test(0) && !mbedtls_ecp_self_test(0) && !mbedtls_x509_self_test(0));
        for (int i = 0; i < 30; i++) {
            mbedtls_cipher_context_t cipher;
            size_t length;
            mbedtls_cipher_init(&cipher);
            CHECK(!mbedtls_cipher_setup(&cipher, mbedtls_cipher_info_from_string(ciphers[i % 3])));
            CHECK(!mbedtls_cipher_setkey(&cipher, key, 256, MBEDTLS_ENCRYPT));
            CHECK(!mbedtls_cipher_auth_encrypt_ext(&cipher, digest, 12, key, 5, plain, sizeof plain,
                                                   sealed, sizeof sealed, &length, 16));
            const mbedtls_md_info_t *hash = mbedtls_md_info_from_string(hashes[i % 3]);
            CHECK(!mbedtls_md_hmac(hash, key, sizeof key, sealed, length, digest));
            mbedtls_cipher_free(&cipher);
        }
    }
    printf("%d\n", digest[0]);
}
