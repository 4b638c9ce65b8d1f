// Packs and unpacks some text with zlib, or under -DBZIP2 with bzip2.

#include "check.h"

static char text[4000], packed[4000], unpacked[4000];

#ifdef BZIP2
#include "bzlib.h"

void bz_internal_error(int code) { _exit(1); }

static void go_and_return(void) {
    unsigned length = sizeof packed, again = sizeof unpacked;
    CHECK(BZ2_bzBuffToBuffCompress(packed, &length, text, sizeof text, 1, 0, 0) == BZ_OK);
    CHECK(BZ2_bzBuffToBuffDecompress(unpacked, &again, packed, length, 0, 0) == BZ_OK);
}
#else
#include "zlib.h"

static void go_and_return(void) {
    uLongf length = sizeof packed, again = sizeof unpacked;
    CHECK(compress((Bytef *)packed, &length, (Bytef *)text, sizeof text) == Z_OK);
    CHECK(uncompress((Bytef *)unpacked, &again, (Bytef *)packed, length) == Z_OK);
}
#endif

int main(void) {
    fill(text, sizeof text, 0);
    go_and_return();
    CHECK(!memcmp(text, unpacked, sizeof text));
    return 0;
}
