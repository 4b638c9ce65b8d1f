// lz4 FILE LEVEL...: packs the file as a frame, and unpacks it.
#include "common.h"
#include "lz4frame.h"

int main(int argc, char **argv) {
    size_t size;
    char *plain = read_file(argv[1], &size), *back = malloc(size);
    for (int i = 2; i < argc; i++) {
        LZ4F_preferences_t preferences = {.compressionLevel = atoi(argv[i])};
        preferences.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
        preferences.frameInfo.blockMode = i % 2 ? LZ4F_blockLinked : LZ4F_blockIndependent;
        size_t room = LZ4F_compressFrameBound(size, &preferences);
        char *packed = malloc(room);
        size_t length = LZ4F_compressFrame(packed, room, plain, size, &preferences);
        CHECK(!LZ4F_isError(length));
        for (int repeat = 0; repeat < 3; repeat++) {
            LZ4F_dctx *context;
            size_t written = size, read = length;
            CHECK(!LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)));
            CHECK(LZ4F_decompress(context, back, &written, packed, &read, NULL) == 0);
            LZ4F_freeDecompressionContext(context);
        }
        CHECK(memcmp(plain, back, size) == 0);
        printf("%zu\n", length);
        free(packed);
    }
}
