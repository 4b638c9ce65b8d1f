// The recorder that `AUSPEX_RECORD` puts in each object. ../instrument.rs writes the calls to it:
//
//     begin(); fork(region); end();
//     region() { enter(); loop(trips); ... wait(); barrier(); resume(); ... leave(); }
//
// Every call is timed, on each of its threads. What takes a system call is done on a sample.
// It leaves `errno` alone, and computes in integers so as to raise no floating-point flag.
#define _GNU_SOURCE
#include "state.h"

#include "counters.h"
#include "footprint.h"
#include "output.h"
#include "sweep.h"
#include "totals.h"

int omp_get_max_threads(void), omp_get_num_procs(void), omp_get_num_threads(void);
int omp_get_thread_num(void);
void __kmpc_dispatch_init_8(void *, int32_t, int32_t, int64_t, int64_t, int64_t, int64_t);
int __kmpc_dispatch_next_8(void *, int32_t, int32_t *, int64_t *, int64_t *, int64_t *);

#define ENTRY __attribute__((noinline))
#define KEEPING_ERRNO __attribute__((cleanup(restore_errno), unused)) int saved_errno = errno

enum { DEFAULT_SCHEDULE = 0 };

static void restore_errno(const int *saved) { errno = *saved; }

static void start_run(void) {
  process.id = getpid();
  process.start = now();
  process.next_save = process.start + SECOND;
}

// What a child inherits is in its parent's file.
static void start_child(void) {
  process.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  for (Region *region = process.regions; region; region = region->next)
    *region = (Region){.next = region->next, .label = region->label, .has_work = region->has_work};
  process.is_child = 1;
  process.has_forked_team = process.is_measuring_footprint = 0;
  process.calls = process.footprint_ns = *process.file = 0;
  self.processor_read = 0;
  for (int depth = 0; depth < MAX_DEPTH; depth++)
    self.calls[depth].region = NULL;
  start_run();
}

// Also before `_exit` and `exec`, where a handler may have interrupted the holder of the lock.
ENTRY void __auspex_record_save(void) {
  KEEPING_ERRNO;
  for (int tries = 0; process.id == getpid() && tries < 100; tries++, usleep(1000))
    if (!pthread_mutex_trylock(&process.lock)) {
      save();
      pthread_mutex_unlock(&process.lock);
      return;
    }
}

static void start_process(const char *built_folder) {
  const char *folder = secure_getenv("AUSPEX_RECORD");
  folder = folder && *folder ? folder : built_folder;
  char current[PATH_BYTES];
  if (*folder != '/' && getcwd(current, sizeof current))
    snprintf(process.folder, sizeof process.folder, "%s/%s", current, folder);
  else
    snprintf(process.folder, sizeof process.folder, "%s", folder);
  start_run();
  load_sweep();
  pthread_atfork(NULL, NULL, start_child);
  atexit(__auspex_record_save);
}

// The same for every region of an object.
typedef struct {
  const char *folder, *bitcode_name, *bitcode;
  uint64_t bitcode_bytes;
} Source;

static Region *find_region(Region *_Atomic *site, const char *label, int has_work, Source source) {
  pthread_mutex_lock(&process.lock);
  if (!process.id)
    start_process(source.folder);
  Region *region = *site;
  if (!region && (region = aligned_alloc(_Alignof(Region), sizeof *region))) {
    *region = (Region){.next = process.regions, .label = label, .has_work = has_work};
    *site = process.regions = region;
    give_bitcode(source.bitcode_name, source.bitcode, source.bitcode_bytes);
  }
  pthread_mutex_unlock(&process.lock);
  return region;
}

// Earlier lanes are never freed, as the threads of another team may still write to them.
static int has_lanes(Region *region) {
  int wanted = larger(omp_get_max_threads(), region->widest_team);
  if (region->lane_count >= wanted)
    return 1;
  // A clause may ask for more than the default team.
  wanted = larger(wanted, 2 * omp_get_num_procs() + 16);
  Lane *lanes = aligned_alloc(_Alignof(Lane), wanted * sizeof *lanes);
  if (!lanes)
    return 0;
  region->lanes = memset(lanes, 0, wanted * sizeof *lanes);
  atomic_thread_fence(memory_order_release);
  region->lane_count = wanted;
  return 1;
}

static void plan_probes(Call *call) {
  Region *region = call->region;
  int index = size_index(call->work);
  int is_new_size = !(region->sizes_seen[index / 64] >> index % 64 & 1);
  region->sizes_seen[index / 64] |= UINT64_C(1) << index % 64;
  uint64_t time = now();
  region->is_probed = is_new_size || region->calls == 2 || time - region->last_probe > MILLISECOND;
  if (region->is_probed)
    region->last_probe = time;
  int is_due = is_new_size || !region->has_footprint || region->calls >= region->next_footprint;
  if (is_due && can_afford_footprint(region, time)) {
    // Not a power of two, so that it meets each step of a cycle of sizes.
    region->next_footprint = 3 * region->calls + 2;
    start_footprint(call);
  }
}

static uint64_t whole(double amount) { return amount > 0x1p56 ? 0x1p56 : amount > 0 ? amount : 0; }

// `allowed` is 0 for a region that has only its own version, and no estimate of its work.
ENTRY int __auspex_record_begin(Region *_Atomic *site, const char *label, double work, double trips,
                                int allowed, const char *folder, const char *bitcode_name,
                                const char *bitcode, uint64_t bitcode_bytes) {
  KEEPING_ERRNO;
  if (self.calls_open++ >= MAX_DEPTH)
    return DEFAULT_SCHEDULE;
  Call *call = &self.calls[self.calls_open - 1];
  Source source = {folder, bitcode_name, bitcode, bitcode_bytes};
  Region *region = *site ? *site : find_region(site, label, allowed != 0, source);
  if (process.sweep.begin) {
    *call = (Call){.is_swept = allowed != 0};
    return allowed ? process.sweep.begin(label, work, trips, allowed) : DEFAULT_SCHEDULE;
  }
  *call = (Call){.region = region, .work = whole(work), .trips = whole(trips)};
  if (!region)
    return DEFAULT_SCHEDULE;
  call->overlaps = region->overlaps;
  if (region->running++)
    region->overlaps++;
  else
    call->owns_lanes = has_lanes(region);
  if (call->owns_lanes) {
    region->open_call = ++region->calls;
    call->is_first_fork = !process.has_forked_team;
    process.has_forked_team = 1;
    plan_probes(call);
  }
  call->start = now();
  return DEFAULT_SCHEDULE;
}

// So that a process that is killed leaves most of its run. A child often ends without `exit`.
static int is_time_to_save(uint64_t time) {
  if (time < process.next_save)
    return process.is_child && !(process.calls & (process.calls - 1));
  process.next_save = time + smaller(time - process.start, UINT64_C(60) * SECOND);
  return 1;
}

ENTRY void __auspex_record_end(void) {
  if (--self.calls_open >= MAX_DEPTH)
    return;
  KEEPING_ERRNO;
  const Call *call = &self.calls[self.calls_open];
  if (call->is_swept)
    process.sweep.end();
  if (!call->region)
    return;
  uint64_t end = now(), footprint = call->has_footprint ? finish_footprint(call) : 0;
  pthread_mutex_lock(&process.lock);
  add_call(call, end, footprint);
  if (is_time_to_save(end))
    save();
  pthread_mutex_unlock(&process.lock);
  if (call->owns_lanes)
    call->region->open_call = 0;
  call->region->running--;
}

// Null where the thread's innermost region is not being watched.
static Share *open_share(void) {
  int depth = self.shares_open;
  return depth > 0 && depth <= MAX_DEPTH && self.shares[depth - 1].lane ? &self.shares[depth - 1] : NULL;
}

ENTRY void __auspex_record_enter(Region *_Atomic *site) {
  if (self.shares_open++ >= MAX_DEPTH)
    return;
  Share *share = &self.shares[self.shares_open - 1];
  const Region *region = *site;
  share->lane = NULL;
  if (!region || !region->open_call)
    return;
  KEEPING_ERRNO;
  int thread = omp_get_thread_num();
  if (thread >= region->lane_count)
    return;
  atomic_thread_fence(memory_order_acquire);
  Lane *lane = &region->lanes[thread];
  *lane = (Lane){.start = now(), .team = omp_get_num_threads()};
  *share = (Share){lane, region->open_call, lane->start, .is_probed = region->is_probed};
  int is_stale = lane->start - self.processor_read > 50 * MICROSECOND;
  if (!is_stale && !share->is_probed)
    return;
  if (share->is_probed) {
    lane->counted = read_counters(lane->counts);
    lane->faults = read_faults(RUSAGE_THREAD);
  }
  self.processor_ns = processor_time();
  self.processor_read = share->start = now();
  lane->probing_ns = share->start - lane->start;
}

// Another process can hold up any call for milliseconds, which must not count as its length.
static uint64_t time_off_core(const Share *share, uint64_t end) {
  if (end - share->start < 100 * MICROSECOND || self.processor_read > share->start)
    return 0;
  uint64_t ran_ns = processor_time() - self.processor_ns;
  return beyond(end - share->start, ran_ns);
}

ENTRY void __auspex_record_leave(void) {
  const Share *share = open_share();
  self.shares_open--;
  if (!share)
    return;
  KEEPING_ERRNO;
  uint64_t end = now();
  Lane *lane = share->lane;
  lane->busy_ns = beyond(end - share->start, share->waited_ns);
  // A thread that has slept at a barrier was off its core while it was not busy.
  lane->running_ns = smaller(lane->busy_ns, beyond(end - share->start, time_off_core(share, end)));
  lane->call = share->call;
  if (!share->is_probed)
    return;
  uint64_t counts[COUNTERS] = {0};
  lane->faults = read_faults(RUSAGE_THREAD) - lane->faults;
  lane->counted &= read_counters(counts);
  for (int event = 0; event < COUNTERS; event++)
    lane->counts[event] = counts[event] - lane->counts[event];
  lane->probing_ns += now() - end;
}

// The bounds are inclusive.
ENTRY void __auspex_record_loop(int64_t lower, int64_t upper, int64_t step) {
  const Share *share = open_share();
  if (!share || !step || (step > 0 ? upper < lower : upper > lower))
    return;
  uint64_t span = step > 0 ? (uint64_t)upper - lower : (uint64_t)lower - upper;
  uint64_t steps = span / (step > 0 ? (uint64_t)step : -(uint64_t)step);
  share->lane->trips = larger(share->lane->trips, smaller(steps, UINT64_C(1) << 56) + 1);
}

ENTRY void __auspex_record_wait(void) {
  Share *share = open_share();
  if (share)
    share->wait_start = now();
}

ENTRY void __auspex_record_resume(int is_barrier) {
  Share *share = open_share();
  if (!share)
    return;
  share->waited_ns += now() - share->wait_start;
  share->lane->barriers += is_barrier;
}

ENTRY void __auspex_record_task(void) {
  const Share *share = open_share();
  if (share)
    share->lane->has_tasks = 1;
}

// A sweep finds a loop's shape by handing out its chunks itself.

ENTRY void __auspex_record_dispatch_init_8(void *place, int32_t thread, int32_t schedule, int64_t lower,
                                           int64_t upper, int64_t step, int64_t chunk) {
  (process.sweep.start_loop ?: __kmpc_dispatch_init_8)(place, thread, schedule, lower, upper, step, chunk);
}

ENTRY int __auspex_record_dispatch_next_8(void *place, int32_t thread, int32_t *is_last, int64_t *lower,
                                          int64_t *upper, int64_t *step) {
  return (process.sweep.next_chunk ?: __kmpc_dispatch_next_8)(place, thread, is_last, lower, upper, step);
}
