// Uses a littlefs in RAM, and prints a checksum of what it reads: littlefs logs|folders ROUNDS

#include "dice.h"
#include "lfs.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRY(call) ((call) < 0 ? exit(__LINE__) : (void)0)

static unsigned char flash[1 << 20], data[4096];
static unsigned sum;
static lfs_t lfs;

static int read_block(const struct lfs_config *config, lfs_block_t block, lfs_off_t at, void *to,
                      lfs_size_t size) {
    memcpy(to, flash + block * config->block_size + at, size);
    return 0;
}

static int program_block(const struct lfs_config *config, lfs_block_t block, lfs_off_t at,
                         const void *from, lfs_size_t size) {
    memcpy(flash + block * config->block_size + at, from, size);
    return 0;
}

static int erase_block(const struct lfs_config *config, lfs_block_t block) { return 0; }

static int sync_blocks(const struct lfs_config *config) { return 0; }

static void append(const char *path, int size, int limit) {
    lfs_file_t file;
    TRY(lfs_file_open(&lfs, &file, path, LFS_O_RDWR | LFS_O_CREAT | LFS_O_APPEND));
    if (lfs_file_size(&lfs, &file) > limit)
        TRY(lfs_file_truncate(&lfs, &file, 0));
    TRY(lfs_file_write(&lfs, &file, data + roll(1000), size));
    TRY(lfs_file_seek(&lfs, &file, roll(lfs_file_size(&lfs, &file)), LFS_SEEK_SET));
    unsigned char found[200];
    int length = lfs_file_read(&lfs, &file, found, sizeof found);
    TRY(length);
    sum = 31 * sum + length + found[0];
    TRY(lfs_file_close(&lfs, &file));
}

// A few long files grow.
static void logs(void) {
    char path[] = {'a' + roll(4), 0};
    append(path, 100 + roll(900), 30000);
}

// Many short files come, move and go.
static void folders(void) {
    char path[] = {'a' + roll(6), 0, 'a' + roll(20), '.', 'i', 'n', 'i', 0};
    lfs_mkdir(&lfs, path);
    lfs_dir_t folder;
    struct lfs_info entry;
    TRY(lfs_dir_open(&lfs, &folder, path));
    while (roll(8) && lfs_dir_read(&lfs, &folder, &entry) > 0)
        sum = 31 * sum + entry.name[0];
    TRY(lfs_dir_close(&lfs, &folder));
    path[1] = '/';
    append("new", 1 + roll(90), 0);
    TRY(lfs_rename(&lfs, "new", path));
    if (!roll(3))
        TRY(lfs_remove(&lfs, path));
}

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    int are_logs = !strcmp(arguments[1], "logs"), block = are_logs ? 512 : 1024;
    struct lfs_config config = {
        .read = read_block, .prog = program_block, .erase = erase_block, .sync = sync_blocks,
        .read_size = 16, .prog_size = 16, .block_size = block, .block_count = sizeof flash / block,
        .block_cycles = 100, .cache_size = block / 8, .lookahead_size = 32,
    };
    for (unsigned index = 0; index < sizeof data; index++)
        data[index] = roll(256);
    TRY(lfs_format(&lfs, &config));
    TRY(lfs_mount(&lfs, &config));
    for (int rounds = atoi(arguments[2]); rounds; rounds--)
        (are_logs ? logs : folders)();
    printf("%x %d\n", sum, (int)lfs_fs_size(&lfs));
    return lfs_unmount(&lfs);
}
