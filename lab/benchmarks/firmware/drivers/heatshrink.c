// Streams some text through heatshrink's encoder and decoder, without a heap.

#include "check.h"
#include "heatshrink_decoder.h"
#include "heatshrink_encoder.h"

enum { SIZE = 3000, CHUNK = 16 };
static uint8_t text[SIZE], packed[SIZE], unpacked[SIZE + CHUNK];

static size_t pack(void) {
    static heatshrink_encoder encoder;
    size_t read = 0, written = 0, count;
    heatshrink_encoder_reset(&encoder);
    while (read < SIZE || heatshrink_encoder_finish(&encoder) == HSER_FINISH_MORE) {
        if (read < SIZE) {
            CHECK(heatshrink_encoder_sink(&encoder, text + read, SIZE - read, &count) >= 0);
            read += count;
        }
        for (int more = 1; more; written += count)
            more = heatshrink_encoder_poll(&encoder, packed + written, CHUNK, &count) > 0;
    }
    return written;
}

static size_t unpack(size_t size) {
    static heatshrink_decoder decoder;
    size_t read = 0, written = 0, count;
    heatshrink_decoder_reset(&decoder);
    while (read < size) {
        CHECK(heatshrink_decoder_sink(&decoder, packed + read, size - read, &count) >= 0);
        read += count;
        for (int more = 1; more; written += count)
            more = heatshrink_decoder_poll(&decoder, unpacked + written, CHUNK, &count) > 0;
    }
    CHECK(heatshrink_decoder_finish(&decoder) == HSDR_FINISH_DONE);
    return written;
}

int main(void) {
    fill(text, SIZE, 0);
    size_t size = pack();
    CHECK(size < SIZE / 2 && unpack(size) == SIZE && !memcmp(text, unpacked, SIZE));
    return 0;
}
