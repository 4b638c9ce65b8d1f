// The main function of an allocator's driver: allocates, resizes and frees, mostly small blocks.
#include "common.h"

static void *allocate(size_t size);
static void *resize(void *block, size_t size);
static void release(void *block);

int main(int argc, char **argv) {
    static char *blocks[4096];
    for (int step = atoi(argv[1]); step--;) {
        uint32_t choice = next_random();
        char **block = &blocks[choice % COUNT(blocks)];
        size_t size = 8 + next_random() % (step % 64 ? 200 : 30000);
        if (!*block) *block = allocate(size);
        else if (step % 8 == 0) *block = resize(*block, size);
        else {
            release(*block);
            *block = NULL;
            continue;
        }
        CHECK(*block);
        **block = 1;
    }
}
