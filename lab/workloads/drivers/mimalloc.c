// mimalloc STEPS
#include "allocations.h"
#include "mimalloc.h"

static void *allocate(size_t size) { return size % 8 ? mi_malloc(size) : mi_zalloc(size); }
static void *resize(void *block, size_t size) { return mi_realloc(block, size); }
static void release(void *block) { mi_free(block); }
