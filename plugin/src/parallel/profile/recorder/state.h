// All that the recorder keeps. Each object has its own copy of the code, but the two variables here
// are weak, so an executable or a shared library has one of each.

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

enum { COUNTERS = 4, MAX_DEPTH = 4, PATH_BYTES = 4096 };
enum { MICROSECOND = 1000, MILLISECOND = 1000 * 1000, SECOND = 1000 * 1000 * 1000 };

// What one thread did in one call. No two share a cache line.
typedef struct {
  _Alignas(128) uint64_t call;
  // Without its waits at barriers; and also without the time that it was kept off its core.
  uint64_t busy_ns, running_ns;
  uint64_t start, probing_ns, faults, counts[COUNTERS];
  uint64_t trips, barriers;
  int team, counted, has_tasks;
} Lane;

typedef struct {
  uint64_t calls, ns;
  // Of the calls whose threads were told apart.
  uint64_t watched_calls, busy_ns, slowest_ns;
} Times;

// The calls of one region that have the same team, and work within about a quarter of an octave.
typedef struct Size {
  struct Size *next;
  int index, team;
  // A first call is cold, and measuring a footprint slows a call down.
  Times ordinary, disturbed;
  uint64_t work, trips, barriers, longest_ns, longest_busy_ns, footprint;
  uint64_t first_faults, later_faults, later_probes;
  uint64_t counts[COUNTERS], counted_ns[COUNTERS];
  uint64_t thread_ns[];
} Size;

typedef struct Region {
  // What its threads read.
  uint64_t open_call;
  Lane *lanes;
  int lane_count, is_probed;

  _Alignas(128) struct Region *next;
  const char *label;
  Size *sizes;
  int has_work, widest_team, has_footprint;
  uint64_t calls, last_probe, next_footprint, sizes_seen[4];
  // Several teams may run it at once, and then its lanes mean nothing.
  atomic_uint running, overlaps;
} Region;

typedef struct {
  int (*begin)(const char *label, double work, double trips, int allowed);
  void (*end)(void);
  void (*start_loop)(void *, int32_t, int32_t, int64_t, int64_t, int64_t, int64_t);
  int (*next_chunk)(void *, int32_t, int32_t *, int64_t *, int64_t *, int64_t *);
} Sweep;

typedef struct {
  pthread_mutex_t lock;
  Region *regions;
  pid_t id;
  int is_child, has_forked_team, has_warned, cannot_measure_footprints;
  atomic_int lacks_counters, is_measuring_footprint;
  uint64_t start, calls, next_save, footprint_ns;
  // Null unless `auspex sweep` runs the program.
  Sweep sweep;
  char folder[PATH_BYTES], file[PATH_BYTES];
} Process;

// A call, as the thread that starts it sees it.
typedef struct {
  Region *region;
  uint64_t start, work, trips, referenced;
  unsigned overlaps;
  int is_swept, owns_lanes, has_footprint, is_first_fork;
} Call;

// A call, as each thread of its team sees it.
typedef struct {
  Lane *lane;
  uint64_t call, start, wait_start, waited_ns;
  int is_probed;
} Share;

typedef struct {
  int calls_open, shares_open;
  Call calls[MAX_DEPTH];
  Share shares[MAX_DEPTH];
  // The last reading of its processor time, and when that was.
  uint64_t processor_ns, processor_read;
  // The process that opened its counters, and a bit for each that it has.
  pid_t counting_process;
  int counted, leader;
  uint64_t leader_id;
} Thread;

#define ONE_PER_IMAGE __attribute__((weak, visibility("hidden")))
ONE_PER_IMAGE Process __auspex_process;
ONE_PER_IMAGE _Thread_local Thread __auspex_thread;
#define process __auspex_process
#define self __auspex_thread

static uint64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * SECOND + time.tv_nsec;
}

static uint64_t now(void) { return read_clock(CLOCK_MONOTONIC); }

static uint64_t processor_time(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

static uint64_t larger(uint64_t one, uint64_t other) { return one > other ? one : other; }

static uint64_t smaller(uint64_t one, uint64_t other) { return one < other ? one : other; }

// The difference, or 0 if that is negative.
static uint64_t beyond(uint64_t amount, uint64_t base) { return amount - smaller(amount, base); }
