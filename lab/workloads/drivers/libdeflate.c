// libdeflate FILE LEVEL...: packs the file as gzip and zlib in turn, and unpacks it.
#include "common.h"
#include "libdeflate.h"

int main(int argc, char **argv) {
    size_t size;
    char *plain = read_file(argv[1], &size), *back = malloc(size), *packed = malloc(2 * size);
    struct libdeflate_decompressor *unpacker = libdeflate_alloc_decompressor();
    for (int i = 2; i < argc; i++) {
        struct libdeflate_compressor *packer = libdeflate_alloc_compressor(atoi(argv[i]));
        size_t length = (i % 2 ? libdeflate_zlib_compress : libdeflate_gzip_compress)(
            packer, plain, size, packed, 2 * size);
        for (int repeat = 0; repeat < 3; repeat++)
            CHECK(!(i % 2 ? libdeflate_zlib_decompress : libdeflate_gzip_decompress)(
                unpacker, packed, length, back, size, NULL));
        CHECK(memcmp(plain, back, size) == 0);
        printf("%zu\n", length);
        libdeflate_free_compressor(packer);
    }
    libdeflate_free_decompressor(unpacker);
}
