// Preloaded into a command and all that it starts. It numbers their changes to files under
// FAULT_ROOT in the file FAULT_COUNT, and at the number FAULT_AT it does what FAULT says:
//
//   kill   kills the whole process group
//   full   fails that change with ENOSPC, as if room were then made again
//   stuck  fails that change and every later one
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static long *count, at;
static const char *root, *fault;

__attribute__((constructor)) static void start(void) {
  int file = open(getenv("FAULT_COUNT"), O_RDWR);
  count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  at = atol(getenv("FAULT_AT"));
  fault = getenv("FAULT");
  root = getenv("FAULT_ROOT");
}

// Whether the change must fail.
static int strikes(const char *path, int takes_room) {
  if (!root || (*path == '/' && strncmp(path, root, strlen(root))))
    return 0;
  int kills = !strcmp(fault, "kill");
  if (!kills && !takes_room)
    return 0;
  long number = __atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
  if (number < at || (number > at && !strcmp(fault, "full")))
    return 0;
  if (kills)
    kill(0, SIGKILL);
  errno = ENOSPC;
  return 1;
}

ssize_t write(int file, const void *bytes, size_t size) {
  char link[32], path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  int is_file = readlink(link, path, sizeof path - 1) > 0 && *path == '/';
  return is_file && strikes(path, 1) ? -1 : REAL(write)(file, bytes, size);
}

// The C library's own writes cannot be intercepted, so the stream gets a device that is full.
FILE *fopen(const char *path, const char *mode) {
  return REAL(fopen)(*mode == 'w' && strikes(path, 1) ? "/dev/full" : path, mode);
}

int mkdir(const char *path, mode_t mode) {
  return access(path, F_OK) && strikes(path, 1) ? -1 : REAL(mkdir)(path, mode);
}

int rename(const char *from, const char *to) { return strikes(to, 0) ? -1 : REAL(rename)(from, to); }

int unlinkat(int folder, const char *path, int flags) {
  return strikes(path, 0) ? -1 : REAL(unlinkat)(folder, path, flags);
}
