// tlsf STEPS
#include "allocations.h"
#include "lv_tlsf.h"

static lv_tlsf_t pool(void) {
    static lv_tlsf_t made;
    return made ? made : (made = lv_tlsf_create_with_pool(malloc(LV_MEM_SIZE), LV_MEM_SIZE));
}

static void *allocate(size_t size) { return lv_tlsf_malloc(pool(), size); }
static void *resize(void *block, size_t size) { return lv_tlsf_realloc(pool(), block, size); }
static void release(void *block) { lv_tlsf_free(pool(), block); }
