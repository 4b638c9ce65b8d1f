// Keeps logs in a littlefs in RAM, and reads them back after each mount.

#include "check.h"
#include "lfs.h"

enum { BLOCK = 256, BLOCKS = 96, ROUNDS = 60, SIZE = 700 };
static uint8_t flash[BLOCKS][BLOCK], written[SIZE], found[SIZE];
static lfs_t lfs;

static int read_block(const struct lfs_config *config, lfs_block_t block, lfs_off_t at, void *to,
                      lfs_size_t size) {
    memcpy(to, &flash[block][at], size);
    return 0;
}

static int program_block(const struct lfs_config *config, lfs_block_t block, lfs_off_t at,
                         const void *from, lfs_size_t size) {
    // A few blocks are worn out, so that their contents have to move.
    if (block % 32 == 31)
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

static void store(const char *path, int size) {
    lfs_file_t file;
    CHECK(!lfs_file_open(&lfs, &file, "new", LFS_O_WRONLY | LFS_O_CREAT));
    CHECK(lfs_file_write(&lfs, &file, written, SIZE) == SIZE);
    CHECK(!lfs_file_truncate(&lfs, &file, size) && !lfs_file_close(&lfs, &file));
    CHECK(!lfs_setattr(&lfs, "new", 's', &size, sizeof size) && !lfs_rename(&lfs, "new", path));
}

static void compare(const char *path) {
    lfs_file_t file;
    struct lfs_info entry;
    int size;
    CHECK(lfs_getattr(&lfs, path, 's', &size, sizeof size) == sizeof size);
    CHECK(!lfs_stat(&lfs, path, &entry) && entry.size == size);
    CHECK(!lfs_file_open(&lfs, &file, path, LFS_O_RDONLY));
    CHECK(lfs_file_seek(&lfs, &file, 5, LFS_SEEK_SET) == 5);
    CHECK(lfs_file_read(&lfs, &file, found, SIZE) == size - 5);
    CHECK(!memcmp(found, written + 5, size - 5) && !lfs_file_close(&lfs, &file));
}

static int count_files(const char *path) {
    lfs_dir_t folder;
    struct lfs_info entry;
    int count = 0;
    CHECK(!lfs_dir_open(&lfs, &folder, path));
    while (lfs_dir_read(&lfs, &folder, &entry) > 0)
        count += entry.type == LFS_TYPE_REG;
    CHECK(!lfs_dir_close(&lfs, &folder));
    return count;
}

int main(void) {
    char path[] = "logs/0";
    CHECK(!lfs_format(&lfs, &config) && !lfs_mount(&lfs, &config) && !lfs_mkdir(&lfs, "logs"));
    for (int round = 0; round < ROUNDS; round++) {
        path[5] = '0' + round % 8;
        fill(written, SIZE, round);
        store(path, 10 + 11 * round);
        CHECK(!lfs_unmount(&lfs) && !lfs_mount(&lfs, &config));
        compare(path);
    }
    CHECK(lfs_remove(&lfs, "logs") == LFS_ERR_NOTEMPTY && !lfs_remove(&lfs, path));
    CHECK(count_files("logs") == 7 && lfs_fs_size(&lfs) < BLOCKS / 2);
    return 0;
}
