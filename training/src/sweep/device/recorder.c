// Linked into a program by `auspex sweep device`, whose plugin brackets each launch of a `target`
// region with the two functions at the end. Times go straight to a shared file, so that a crash or
// a hang loses none and shows which region it was in.
//
//   AUSPEX_SWEEP_SLOTS      that file, full of zeros
//   AUSPEX_SWEEP_LIMIT      the nanoseconds after which a launch counts as hung
//   AUSPEX_SWEEP_ON_HOST    the regions to run on the host, as ",ID,ID,"
//   AUSPEX_SWEEP_SKIP       those to leave out

#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// LLVM's OpenMPOffloadMappingFlags.
enum { TO = 1, FROM = 2, ALWAYS = 4, PRIVATE = 0x80, LITERAL = 0x100, ATTACH = 0x4000 };
// What the plugin's code does with a region.
enum { LAUNCH, ON_HOST, SKIP };
enum { SECTIONS = 1024, NO_WAIT = 1 };

// The start of libomptarget's KernelArgsTy.
typedef struct {
  uint32_t version, count;
  void **bases, **starts;
  int64_t *sizes, *flags;
  void **names, **mappers;
  uint64_t iterations, launch_flags;
  uint32_t teams[3], threads[3];
} Arguments;

// The launches of one region at one size. slots.rs reads these words.
typedef struct {
  uint64_t region, bytes, kept, iterations, threads, way;
  uint64_t running_since, is_hung, launches, ns[SAMPLES];
} Slot;

typedef struct {
  const char *start;
  int64_t bytes;
} Section;

static Slot *slots;
static _Thread_local Slot *current;
static _Thread_local uint64_t started;
// The latest that data directives named.
static Section sections[SECTIONS];
static unsigned section_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void *watch(void *limit) {
  for (;; usleep(50000))
    for (Slot *slot = slots; slot < slots + SLOTS && slot->region; slot++) {
      uint64_t since = __atomic_load_n(&slot->running_since, __ATOMIC_ACQUIRE);
      if (since && now() - since > strtoull(limit, NULL, 10)) {
        slot->is_hung = 1;
        _exit(1);
      }
    }
}

__attribute__((constructor)) static void open_slots(void) {
  const char *path = getenv("AUSPEX_SWEEP_SLOTS");
  if (!path)
    return;
  slots = mmap(NULL, SLOTS * sizeof(Slot), PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
  pthread_t watchdog;
  if (slots == MAP_FAILED || pthread_create(&watchdog, NULL, watch, getenv("AUSPEX_SWEEP_LIMIT")))
    _exit(CANNOT_WRITE);
}

void __real___tgt_target_data_begin_mapper(void *, int64_t, int32_t, void **, void **, int64_t *,
                                           int64_t *, void **, void **);

void __wrap___tgt_target_data_begin_mapper(void *place, int64_t device, int32_t count, void **bases,
                                           void **starts, int64_t *sizes, int64_t *flags,
                                           void **names, void **mappers) {
  pthread_mutex_lock(&lock);
  for (int index = 0; index < count; index++)
    if (!(flags[index] & ATTACH) && sizes[index] > 0)
      sections[section_count++ % SECTIONS] = (Section){starts[index], sizes[index]};
  pthread_mutex_unlock(&lock);
  __real___tgt_target_data_begin_mapper(place, device, count, bases, starts, sizes, flags, names, mappers);
}

// A pointer without a section stands for what a data directive put on the device.
static int64_t bytes_behind(const char *pointer) {
  for (unsigned age = 1; age <= SECTIONS && age <= section_count; age++) {
    Section section = sections[(section_count - age) % SECTIONS];
    if (section.start <= pointer && pointer < section.start + section.bytes)
      return section.bytes;
  }
  return 0;
}

static void count_bytes(Slot *launch, const Arguments *arguments, int device) {
  int is_offloaded = omp_get_num_devices() > 0;
  for (uint32_t index = 0; index < arguments->count; index++) {
    int64_t flags = arguments->flags[index], size = arguments->sizes[index];
    if (flags & (LITERAL | ATTACH))
      continue;
    void *start = arguments->starts[index];
    int64_t bytes = size ? size * (!!(flags & TO) + !!(flags & FROM)) : bytes_behind(start);
    launch->bytes += bytes;
    if (is_offloaded && !(flags & (ALWAYS | PRIVATE)) && omp_target_is_present(start, device))
      launch->kept += bytes;
  }
}

static int lists(const char *variable, uint64_t region) {
  char word[32];
  snprintf(word, sizeof word, ",%llu,", (unsigned long long)region);
  return strstr(getenv(variable), word) != NULL;
}

// Where there are too many sizes, the last slots are left for regions that have none yet.
static Slot *slot_of(const Slot *launch) {
  Slot *slot = slots, *namesake = NULL;
  for (; slot < slots + SLOTS && slot->region; slot++) {
    if (!memcmp(slot, launch, offsetof(Slot, running_since)))
      return slot;
    if (slot->region == launch->region)
      namesake = slot;
  }
  if (slot == slots + SLOTS || (namesake && slot >= slots + SLOTS / 2))
    return NULL;
  *slot = *launch;
  return slot;
}

int32_t auspex_target_begin(uint64_t region, int64_t device, Arguments *arguments) {
  current = NULL;
  if (!slots)
    return LAUNCH;
  static int has_team;
  // So that no region pays for creating the threads.
  if (!__atomic_exchange_n(&has_team, 1, __ATOMIC_RELAXED)) {
#pragma omp parallel
    now();
  }
  Slot launch = {.region = region, .iterations = arguments->iterations, .threads = arguments->threads[0]};
  launch.way = lists("AUSPEX_SWEEP_SKIP", region) ? SKIP : lists("AUSPEX_SWEEP_ON_HOST", region) ? ON_HOST : LAUNCH;
  // The task that holds the launch then waits for it.
  arguments->launch_flags &= ~(uint64_t)NO_WAIT;
  pthread_mutex_lock(&lock);
  count_bytes(&launch, arguments, device == -1 ? omp_get_default_device() : device);
  current = slot_of(&launch);
  pthread_mutex_unlock(&lock);
  started = now();
  if (current)
    __atomic_store_n(&current->running_since, started, __ATOMIC_RELEASE);
  return launch.way;
}

void auspex_target_end(void) {
  if (!current)
    return;
  uint64_t ns = now() - started;
  __atomic_store_n(&current->running_since, 0, __ATOMIC_RELEASE);
  current->ns[__atomic_fetch_add(&current->launches, 1, __ATOMIC_RELAXED) % SAMPLES] = ns;
}
