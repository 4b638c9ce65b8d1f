// zstd FILE LEVEL...: packs the file whole, and unpacks it as a stream.
#include "common.h"
#include "zstd.h"

int main(int argc, char **argv) {
    size_t size;
    char *plain = read_file(argv[1], &size), *back = malloc(size);
    size_t room = ZSTD_compressBound(size);
    char *packed = malloc(room);
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    ZSTD_DCtx *unpacker = ZSTD_createDCtx();
    for (int i = 2; i < argc; i++) {
        ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, atoi(argv[i]));
        ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1);
        size_t length = ZSTD_compress2(packer, packed, room, plain, size);
        CHECK(!ZSTD_isError(length));
        for (int repeat = 0; repeat < 3; repeat++) {
            ZSTD_inBuffer in = {packed, 0, 0};
            ZSTD_outBuffer out = {back, size, 0};
            while (in.pos < length) {
                in.size = in.pos + 16384 < length ? in.pos + 16384 : length;
                CHECK(!ZSTD_isError(ZSTD_decompressStream(unpacker, &out, &in)));
            }
        }
        CHECK(memcmp(plain, back, size) == 0);
        printf("%zu\n", length);
    }
    ZSTD_freeCCtx(packer);
    ZSTD_freeDCtx(unpacker);
}
