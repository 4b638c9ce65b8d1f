// What the drivers share, in C and C++.
#pragma once
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define COUNT(array) (sizeof(array) / sizeof *(array))

// The file's bytes, and a zero after them.
static inline char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    size_t length = ftell(file);
    char *bytes = (char *)calloc(length + 1, 1);
    rewind(file);
    CHECK(fread(bytes, 1, length, file) == length);
    fclose(file);
    if (size) *size = length;
    return bytes;
}

static inline uint32_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}
