// brotli FILE QUALITY...: packs the file, and unpacks it.
#include "common.h"
#include <brotli/decode.h>
#include <brotli/encode.h>

int main(int argc, char **argv) {
    size_t size;
    uint8_t *plain = (uint8_t *)read_file(argv[1], &size), *back = malloc(size);
    size_t room = BrotliEncoderMaxCompressedSize(size);
    uint8_t *packed = malloc(room);
    for (int i = 2; i < argc; i++) {
        size_t length = room, written = size;
        int quality = atoi(argv[i]);
        CHECK(BrotliEncoderCompress(quality, 22, BROTLI_MODE_GENERIC,
                                    size, plain, &length, packed));
        for (int repeat = 0; repeat < 3; repeat++)
            CHECK(BrotliDecoderDecompress(length, packed, &written, back));
        CHECK(memcmp(plain, back, size) == 0);
        printf("%zu\n", length);
    }
}
