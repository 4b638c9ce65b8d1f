// liblzma FILE PRESET...: packs the file as xz, and unpacks it.
#include "common.h"
#include <lzma.h>

int main(int argc, char **argv) {
    size_t size;
    uint8_t *plain = (uint8_t *)read_file(argv[1], &size), *back = malloc(size);
    size_t room = lzma_stream_buffer_bound(size);
    uint8_t *packed = malloc(room);
    for (int i = 2; i < argc; i++) {
        size_t length = 0;
        lzma_check check = i % 2 ? LZMA_CHECK_CRC32 : LZMA_CHECK_CRC64;
        CHECK(!lzma_easy_buffer_encode(atoi(argv[i]), check, NULL,
                                       plain, size, packed, &length, room));
        for (int repeat = 0; repeat < 2; repeat++) {
            lzma_stream stream = LZMA_STREAM_INIT;
            CHECK(lzma_stream_decoder(&stream, UINT64_MAX, 0) == LZMA_OK);
            stream.next_in = packed, stream.avail_in = length;
            stream.next_out = back, stream.avail_out = size;
            CHECK(lzma_code(&stream, LZMA_FINISH) == LZMA_STREAM_END);
            lzma_end(&stream);
        }
        CHECK(memcmp(plain, back, size) == 0);
        printf("%zu\n", length);
    }
}
