// Linked into a program by `auspex sweep numa`, with --wrap=__kmpc_fork_call. It times each
// outermost parallel region, and at exit writes "CALLS NANOSECONDS PLACE\0" for each.

#include <omp.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// libomp's ident_t.
typedef struct {
  int32_t reserved, flags, more_reserved[2];
  const char *place;
} Location;

typedef void Task(int32_t *, int32_t *, ...);
void __real___kmpc_fork_call(Location *, int32_t captures, Task *, ...);

typedef struct Region {
  const char *place;
  unsigned long long calls, ns;
  struct Region *next;
} Region;

static Region *regions;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t process;

static unsigned long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void fail(const char *reason) {
  fprintf(stderr, "auspex: %s\n", reason);
  _exit(1);
}

static void record(const char *place, unsigned long long ns) {
  pthread_mutex_lock(&lock);
  Region *region = regions;
  while (region && region->place != place)
    region = region->next;
  if (!region) {
    if (!(region = malloc(sizeof *region)))
      fail("out of memory");
    *region = (Region){.place = place, .next = regions};
    regions = region;
  }
  region->calls++;
  region->ns += ns;
  pthread_mutex_unlock(&lock);
}

// C cannot pass variable arguments on. Each capture is one word, and libomp reads only as many as
// it is told, so a fixed number of words will do.
#define WORDS_4(w) (w)[0], (w)[1], (w)[2], (w)[3]
#define WORDS_16(w) WORDS_4(w), WORDS_4(w + 4), WORDS_4(w + 8), WORDS_4(w + 12)
#define WORDS_64(w) WORDS_16(w), WORDS_16(w + 16), WORDS_16(w + 32), WORDS_16(w + 48)
#define WORDS_256(w) WORDS_64(w), WORDS_64(w + 64), WORDS_64(w + 128), WORDS_64(w + 192)

void __wrap___kmpc_fork_call(Location *location, int32_t captures, Task *task, ...) {
  void *words[256] = {0};
  if (captures > 256)
    fail("a parallel region uses more than 256 outside variables");
  va_list arguments;
  va_start(arguments, task);
  for (int index = 0; index < captures; index++)
    words[index] = va_arg(arguments, void *);
  va_end(arguments);

  int is_outermost = omp_get_level() == 0;
  unsigned long long start = now();
  __real___kmpc_fork_call(location, captures, task, WORDS_256(words));
  if (is_outermost)
    record(location->place, now() - start);
}

static void idle(int32_t *thread, int32_t *member, ...) {}

// So that no region pays for creating the threads.
__attribute__((constructor)) static void start_team(void) {
  static Location nowhere = {.flags = 2, .place = ";unknown;unknown;0;0;;"};
  process = getpid();
  __real___kmpc_fork_call(&nowhere, 0, idle);
}

__attribute__((destructor)) static void write_times(void) {
  const char *path = getenv("AUSPEX_SWEEP_SAMPLES");
  if (!path || getpid() != process)
    return;
  FILE *file = fopen(path, "w");
  for (Region *region = regions; file && region; region = region->next)
    fprintf(file, "%llu %llu %s%c", region->calls, region->ns, region->place, 0);
  if (!file || fclose(file) != 0)
    _exit(CANNOT_WRITE);
}
