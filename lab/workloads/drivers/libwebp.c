// libwebp PIXELS SIDE: encodes the picture with and without loss, and decodes it.
#include "common.h"
#include "src/webp/decode.h"
#include "src/webp/encode.h"

int main(int argc, char **argv) {
    uint8_t *pixels = (uint8_t *)read_file(argv[1], NULL), *packed;
    int side = atoi(argv[2]), width, height;
    for (int quality = 50; quality <= 100; quality += 25) {
        size_t length =
            quality < 100 ? WebPEncodeRGB(pixels, side, side, 3 * side, quality, &packed)
                          : WebPEncodeLosslessRGB(pixels, side, side, 3 * side, &packed);
        for (int repeat = 0; repeat < 5; repeat++) {
            uint8_t *back = WebPDecodeRGBA(packed, length, &width, &height);
            CHECK(back && width == side);
            WebPFree(back);
        }
        printf("%zu\n", length);
        WebPFree(packed);
    }
}
