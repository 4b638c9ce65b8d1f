// Works a littlefs in RAM. Its own tests need a generator and a host with POSIX.

#include "lfs.h"
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 256, BLOCKS = 256, ROUNDS = 400 };
static uint8_t flash[BLOCKS][BLOCK];

static int read_block(const struct lfs_config *config, lfs_block_t block, lfs_off_t at, void *to,
                      lfs_size_t size) {
    memcpy(to, &flash[block][at], size);
    return 0;
}

static int program_block(const struct lfs_config *config, lfs_block_t block, lfs_off_t at,
                         const void *from, lfs_size_t size) {
    // A few blocks are worn out, so that their contents have to move.
    if (block % 37 == 36)
        return LFS_ERR_CORRUPT;
    memcpy(&flash[block][at], from, size);
    return 0;
}

static int erase_block(const struct lfs_config *config, lfs_block_t block) {
    memset(flash[block], 0xff, BLOCK);
    return 0;
}

static int sync_blocks(const struct lfs_config *config) { return 0; }

static const struct lfs_config config = {
    .read = read_block, .prog = program_block, .erase = erase_block, .sync = sync_blocks,
    .read_size = 16, .prog_size = 16, .block_size = BLOCK, .block_count = BLOCKS,
    .block_cycles = 7, .cache_size = 64, .lookahead_size = 16,
};

static unsigned draw(unsigned limit) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 12) % limit;
}

static void draw_path(char *path) {
    unsigned folder = draw(3), file = draw(5);
    sprintf(path, "d%u/f%u", folder, file);
}

static int rewrite(lfs_t *lfs, const char *path) {
    lfs_file_t file;
    uint8_t bytes[700] = {0};
    int error = lfs_file_open(lfs, &file, path, LFS_O_RDWR | LFS_O_CREAT);
    if (error)
        return error;
    printf("%d ", (int)lfs_file_read(lfs, &file, bytes, sizeof bytes));
    bytes[draw(sizeof bytes)] += 1;
    lfs_file_seek(lfs, &file, draw(900), LFS_SEEK_SET);
    lfs_file_write(lfs, &file, bytes, draw(sizeof bytes));
    if (draw(4) == 0)
        lfs_file_truncate(lfs, &file, draw(300));
    return lfs_file_close(lfs, &file);
}

static int list(lfs_t *lfs, const char *path) {
    lfs_dir_t folder;
    struct lfs_info entry;
    int error = lfs_dir_open(lfs, &folder, path);
    while (!error && lfs_dir_read(lfs, &folder, &entry) > 0)
        printf("%s:%u ", entry.name, (unsigned)entry.size);
    return error ? error : lfs_dir_close(lfs, &folder);
}

static int act(lfs_t *lfs) {
    char path[16], other[16], folder[] = {'d', '0' + draw(3), 0};
    draw_path(path), draw_path(other);
    switch (draw(10)) {
    case 0: return lfs_mkdir(lfs, folder);
    case 1: return lfs_remove(lfs, draw(3) ? path : folder);
    case 2: return lfs_rename(lfs, path, other);
    case 3: return list(lfs, folder);
    case 4: return lfs_setattr(lfs, path, 1, other, 5);
    case 5: return lfs_unmount(lfs) || lfs_mount(lfs, &config);
    default: return rewrite(lfs, path);
    }
}

int main(void) {
    static lfs_t lfs;
    if (lfs_format(&lfs, &config) || lfs_mount(&lfs, &config))
        return EXIT_FAILURE;
    for (int round = 0; round < ROUNDS; round++)
        printf("%d\n", act(&lfs));
    printf("%08lx\n", (unsigned long)lfs_crc(0, flash, sizeof flash));
}
