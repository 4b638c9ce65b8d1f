// Formats a RAM disk with FatFs, and works on files with long names.

#include "check.h"
#include "ff.h"
// It needs the other's types.
#include "diskio.h"

enum { SECTOR = 512, SECTORS = 144, SIZE = 3000, FILES = 12 };
static BYTE disk[SECTORS][SECTOR], written[SIZE], found[SIZE];
static FIL file;
static FILINFO entry;

DSTATUS disk_initialize(BYTE drive) { return disk_status(drive); }
DSTATUS disk_status(BYTE drive) {
    static volatile DSTATUS status;
    return status;
}

DRESULT disk_read(BYTE drive, BYTE *to, LBA_t sector, UINT count) {
    if (sector + count > SECTORS)
        return RES_PARERR;
    memcpy(to, disk[sector], count * SECTOR);
    return RES_OK;
}

DRESULT disk_write(BYTE drive, const BYTE *from, LBA_t sector, UINT count) {
    if (sector + count > SECTORS)
        return RES_PARERR;
    memcpy(disk[sector], from, count * SECTOR);
    return RES_OK;
}

DRESULT disk_ioctl(BYTE drive, BYTE command, void *answer) {
    if (command != CTRL_SYNC)
        *(DWORD *)from_outside(answer) = command == GET_SECTOR_COUNT ? SECTORS : 1;
    return RES_OK;
}

DWORD get_fattime(void) { return 40u << 25 | 1 << 21 | 1 << 16; }

// ASCII alone, in place of half a megabyte of code pages.
WCHAR ff_oem2uni(WCHAR letter, WORD page) { return letter < 0x80 ? letter : 0; }
WCHAR ff_uni2oem(DWORD letter, WORD page) { return letter < 0x80 ? letter : 0; }
DWORD ff_wtoupper(DWORD letter) { return letter - 'a' < 26 ? letter - 'a' + 'A' : letter; }

static void store(const char *path, UINT size) {
    UINT count;
    CHECK(!f_open(&file, "new.tmp", FA_WRITE | FA_CREATE_ALWAYS));
    CHECK(!f_write(&file, written, SIZE, &count) && count == SIZE);
    CHECK(!f_lseek(&file, size) && !f_truncate(&file) && !f_close(&file));
    CHECK(!f_rename("new.tmp", path));
}

static void compare(const char *path, UINT size) {
    UINT count;
    CHECK(!f_stat(path, &entry) && entry.fsize == size && !f_open(&file, path, FA_READ));
    CHECK(!f_read(&file, found, SIZE, &count) && count == size);
    CHECK(!memcmp(found, written, size) && !f_close(&file));
}

static int count_matches(const char *pattern) {
    DIR folder;
    int count = 0;
    CHECK(!f_findfirst(&folder, &entry, "", pattern));
    for (; entry.fname[0]; count++)
        CHECK(!f_findnext(&folder, &entry));
    CHECK(!f_closedir(&folder));
    return count;
}

int main(void) {
    static FATFS volume;
    static const MKFS_PARM format = {FM_ANY | FM_SFD};
    char path[] = "measurement a.log", text[32];
    CHECK(!f_setcp(437) && !f_mkfs("", from_outside(&format), found, sizeof found));
    CHECK(!f_mount(&volume, "", 1) && !f_setlabel("LOGGER"));
    CHECK(!f_mkdir("Recent logs") && !f_chdir("recent LOGS"));
    for (int round = 0; round < FILES; round++) {
        path[12] = 'a' + round;
        fill(written, SIZE, round);
        store(path, 250 * round);
        compare(path, 250 * round);
    }
    CHECK(!f_chmod(path, AM_RDO, AM_RDO) && f_unlink(path) == FR_DENIED);
    CHECK(!f_unlink("measurement c.log") && count_matches("m*.l?g") == FILES - 1);
    CHECK(!f_getcwd(text, sizeof text) && !strcmp(text, "/Recent logs"));
    CHECK(!f_getlabel("", text, NULL) && !strcmp(text, "LOGGER"));
    FATFS *mounted;
    DWORD spare;
    CHECK(!f_getfree("", &spare, &mounted) && spare > 0 && !f_unmount(""));
    return 0;
}
