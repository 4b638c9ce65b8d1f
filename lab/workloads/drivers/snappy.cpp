// snappy REPEATS FILE...: packs each file, checks the result, and unpacks it.
#include "common.h"
#include "snappy.h"

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        size_t size;
        char *plain = read_file(argv[i], &size);
        std::string packed, back;
        for (int repeat = 0; repeat < atoi(argv[1]); repeat++) {
            snappy::Compress(plain, size, &packed);
            CHECK(snappy::IsValidCompressedBuffer(packed.data(), packed.size()));
            CHECK(snappy::Uncompress(packed.data(), packed.size(), &back));
        }
        CHECK(memcmp(plain, back.data(), size) == 0);
        printf("%zu\n", packed.size());
    }
}
