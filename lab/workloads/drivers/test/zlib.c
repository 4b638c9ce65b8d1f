// Compresses standard input at three levels, expands it again, and prints what it finds.

#include "zlib.h"
#include <stdio.h>

enum { CAPACITY = 1 << 24 };
static unsigned char text[CAPACITY], packed[CAPACITY], unpacked[CAPACITY];

int main(void) {
    size_t length = fread(text, 1, CAPACITY, stdin);
    for (int level = 1; level <= 9; level += 4) {
        uLongf packed_length = CAPACITY, unpacked_length = CAPACITY;
        if (compress2(packed, &packed_length, text, length, level) != Z_OK ||
            uncompress(unpacked, &unpacked_length, packed, packed_length) != Z_OK)
            return 1;
        printf("%lu %lx\n", packed_length, crc32(0, unpacked, unpacked_length));
    }
}
