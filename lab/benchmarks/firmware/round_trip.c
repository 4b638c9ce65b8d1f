// Packs and unpacks some text with zlib, or under -DBZIP2 with bzip2.

#include <string.h>
#include <unistd.h>

static char text[4000], packed[4000], unpacked[4000];

#ifdef BZIP2
#include "bzlib.h"

void bz_internal_error(int code) { _exit(code); }

static int go_and_return(void) {
    unsigned length = sizeof packed, again = sizeof unpacked;
    return BZ2_bzBuffToBuffCompress(packed, &length, text, sizeof text, 1, 0, 0) ||
           BZ2_bzBuffToBuffDecompress(unpacked, &again, packed, length, 0, 0);
}
#else
#include "zlib.h"

static int go_and_return(void) {
    uLongf length = sizeof packed, again = sizeof unpacked;
    return compress((Bytef *)packed, &length, (Bytef *)text, sizeof text) ||
           uncompress((Bytef *)unpacked, &again, (Bytef *)packed, length);
}
#endif

int main(void) {
    for (unsigned index = 0; index < sizeof text; index++)
        text[index] = 'a' + (index * index >> 5) % 7;
    return go_and_return() || memcmp(text, unpacked, sizeof text);
}
