// Linked into a surveyed program, or loaded by one that was built to record: picks the way that
// each call of a region runs, and times it.
//
// The settings take turns in short bursts, so that a drift in the machine's speed reaches all
// alike. Each burst is a line of the file that AUSPEX_SWEEP_SAMPLES names, and the next run of
// the program takes up the turns where that file stops. Each process of a run adds its own lines.
#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct {
  int schedule;
  const char *name;
  int team_divisor;
} Setting;

// Generated: SETTINGS, SLICES, SHAPE_BURSTS, and the schedules DEFAULT, SERIAL and DYNAMIC_FINE.
#include "settings.h"

enum {
  // Timing the slices takes a turn like a setting, after the last of them.
  SHAPE = sizeof SETTINGS / sizeof *SETTINGS,
  // The line with a run's longest call.
  LONGEST,
  NONE = -1,
  SMALLER_TEAMS = 1 << 8,
  BUCKETS = 4 * 64,
  WARM_UP_NS = 20 * 1000,
  BURST_NS = 100 * 1000,
  // Refilling the caches is lost in a call this long, so it needs no warm-up.
  LONG_CALL_NS = 1000 * 1000,
};

typedef struct {
  int calls;
  double ns, work, trips, slice_ns[SLICES];
} Totals;

// The calls of one region whose work is within a quarter of an octave.
typedef struct {
  const char *region;
  int index;
  int bursts[SHAPE + 1];
  // The rest is of this run alone.
  int team;               // what the program asks for; 0 before the first call
  int allowed;            // the settings that the first call could take
  int threads[SHAPE + 1]; // 0 for a setting that does not apply
  int setting;
  enum { WARMING, WARM, TIMING } phase;
  int64_t phase_start;
  double fastest_ns, longest_ns;
  int has_run;
  Totals totals;
} Bucket;

typedef struct Region {
  struct Region *next;
  Bucket *buckets[BUCKETS];
  char name[];
} Region;

static int cores, repeats;
static double clock_ns;
static pid_t recording_process;
static atomic_flag has_started = ATOMIC_FLAG_INIT;
static const char *samples_path, *more_path;
static Region *regions;
static int wants_more_calls;
// The lines of this process. In memory, as a forked child would write a file's buffer again.
static FILE *samples;
static char *samples_text;
static size_t samples_size;

static struct {
  int64_t start;
  double work, trips, slice_ns[SLICES];
} call;

static _Thread_local int depth, is_recording_thread, is_slicing;
static _Thread_local Bucket *running;

static int64_t now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void *checked(void *result, const char *what) {
  if (!result) {
    fprintf(stderr, "auspex recorder: %s: %m\n", what);
    _exit(1);
  }
  return result;
}

// The least of several means: one reading can be coarser than the cost itself.
static double clock_cost(void) {
  enum { BATCHES = 16, READINGS = 64 };
  double least = INFINITY;
  for (int batch = 0; batch < BATCHES; batch++) {
    int64_t first = now_ns(), last = first;
    for (int reading = 0; reading < READINGS; reading++)
      last = now_ns();
    least = fmin(least, (double)(last - first) / READINGS);
  }
  return least;
}

static Bucket *find_bucket(const char *name, int index) {
  Region **link = &regions;
  while (*link && strcmp((*link)->name, name))
    link = &(*link)->next;
  Region *region = *link;
  if (region) {
    *link = region->next;
  } else {
    region = checked(calloc(1, sizeof *region + strlen(name) + 1), name);
    strcpy(region->name, name);
  }
  region->next = regions;
  regions = region;
  if (!region->buckets[index]) {
    region->buckets[index] = checked(malloc(sizeof(Bucket)), name);
    *region->buckets[index] = (Bucket){.region = region->name, .index = index};
  }
  return region->buckets[index];
}

static int bucket_index(double work) { return fmin(4 * log2(work) + 0.5, BUCKETS - 1); }

static int wants_burst(const Bucket *bucket, int setting) {
  int wanted = setting == SHAPE && repeats > SHAPE_BURSTS ? SHAPE_BURSTS : repeats;
  return bucket->threads[setting] && bucket->bursts[setting] < wanted;
}

static void take_next_turn(Bucket *bucket) {
  int next = NONE;
  for (int setting = 0; setting < SHAPE; setting++)
    if (wants_burst(bucket, setting) &&
        (next == NONE || bucket->bursts[setting] < bucket->bursts[next]))
      next = setting;
  bucket->setting = next == NONE && wants_burst(bucket, SHAPE) ? SHAPE : next;
  bucket->phase = WARMING;
  bucket->totals = (Totals){0};
}

static int threads_of(Setting setting, int team, int allowed) {
  if (setting.schedule != DEFAULT && !(allowed >> setting.schedule & 1))
    return 0;
  if (setting.team_divisor == 1)
    return setting.schedule == SERIAL ? 1 : team;
  int threads = cores / setting.team_divisor;
  return allowed & SMALLER_TEAMS && threads >= 2 && threads < team ? threads : 0;
}

static void open_bucket(Bucket *bucket, int team, int allowed) {
  bucket->team = team;
  bucket->allowed = allowed;
  for (int setting = 0; setting < SHAPE; setting++)
    bucket->threads[setting] = threads_of(SETTINGS[setting], team, allowed);
  bucket->threads[SHAPE] = allowed >> DYNAMIC_FINE & 1 && allowed & (SMALLER_TEAMS | 1 << SERIAL);
  take_next_turn(bucket);
}

// Times are whole picoseconds, as the program may have set a locale with a decimal comma.
static void end_burst(Bucket *bucket) {
  const Totals *sum = &bucket->totals;
  int setting = bucket->setting, settings = 0;
  for (int other = 0; other < SHAPE; other++)
    settings += bucket->threads[other] > 0;
  fprintf(samples, "%s\t%d\t%d\t%d\t%d\t%s\t%d\t%.0f\t%.0f\t%.0f\t", bucket->region, bucket->index,
          setting, settings, cores, setting == SHAPE ? "" : SETTINGS[setting].name,
          bucket->threads[setting], sum->work / sum->calls, sum->trips / sum->calls,
          1000 * fmax(sum->ns / sum->calls, 1));
  for (int slice = 0; setting == SHAPE && slice < SLICES; slice++)
    fprintf(samples, "%.0f ", 1000 * fmax(sum->slice_ns[slice] / sum->calls, 0));
  fputc('\n', samples);
  bucket->bursts[setting]++;
  take_next_turn(bucket);
}

static void add_call(Bucket *bucket, int64_t end) {
  double ns = end - call.start - clock_ns;
  Totals *sum = &bucket->totals;
  if (!sum->calls || bucket->phase == WARM)
    bucket->phase_start = call.start;
  // Only now is a warm-up call dropped: it stands in if the program exits without a better one.
  if (bucket->phase != TIMING)
    *sum = (Totals){0};
  if (bucket->phase == WARM)
    bucket->phase = TIMING;
  sum->calls++;
  sum->ns += ns;
  sum->work += call.work;
  sum->trips += call.trips;
  for (int slice = 0; bucket->setting == SHAPE && slice < SLICES; slice++)
    sum->slice_ns[slice] += call.slice_ns[slice];

  // Zero at a run's first call, which may also pay for page faults.
  int is_long = fmin(bucket->fastest_ns, ns) >= LONG_CALL_NS;
  bucket->fastest_ns = bucket->fastest_ns ? fmin(bucket->fastest_ns, ns) : fmax(ns, 1);
  int64_t elapsed = end - bucket->phase_start;
  if (is_long || (bucket->phase == TIMING && elapsed >= BURST_NS))
    end_burst(bucket);
  else if (bucket->phase == WARMING && elapsed >= WARM_UP_NS)
    bucket->phase = WARM;
}

static void count_earlier_bursts(void) {
  FILE *file = fopen(samples_path, "r");
  if (!file)
    return;
  char *line = NULL;
  size_t capacity = 0;
  while (getline(&line, &capacity, file) > 0) {
    char *rest = line, *region = strsep(&rest, "\t");
    unsigned index, setting;
    if (rest && sscanf(rest, "%u %u", &index, &setting) == 2 && index < BUCKETS && setting <= SHAPE)
      find_bucket(region, index)->bursts[setting]++;
  }
  free(line);
  fclose(file);
}

// Replaces the file whole. Other ranks may be ending too, so they take turns.
static void add_samples(void) {
  static const char HEADER[] =
      "region\tbucket\tsetting\tsettings\tcores\tschedule\tthreads\twork\ttrips\tps\tslices\n";
  char staged[strlen(samples_path) + sizeof ".lock"];
  int lock = open(strcat(strcpy(staged, samples_path), ".lock"), O_WRONLY | O_CREAT, 0666);
  if (lock < 0 || lockf(lock, F_LOCK, 0))
    _exit(CANNOT_WRITE);
  FILE *earlier = fopen(samples_path, "r");
  FILE *file = fopen(strcat(strcpy(staged, samples_path), ".new"), "w");
  if (!file)
    _exit(CANNOT_WRITE);
  for (int letter; earlier && (letter = getc(earlier)) != EOF;)
    putc(letter, file);
  if (!ftell(file))
    fputs(HEADER, file);
  fflush(samples);
  if (fputs(samples_text, file) < 0 || ferror(file) || fclose(file) || rename(staged, samples_path))
    _exit(CANNOT_WRITE);
  if (earlier)
    fclose(earlier);
  close(lock);
}

static void ask_for_more(void) {
  FILE *file = fopen(more_path, "a");
  if (!file || fputs("more\n", file) < 0 || fclose(file))
    _exit(CANNOT_WRITE);
}

static void finish_recording(void) {
  if (getpid() != recording_process)
    return;
  int wants_another_run = 0;
  for (Region *region = regions; region; region = region->next)
    for (int index = 0; index < BUCKETS; index++) {
      Bucket *bucket = region->buckets[index];
      if (bucket && bucket->totals.calls)
        end_burst(bucket);
      if (bucket && bucket->longest_ns)
        fprintf(samples, "%s\t%d\t%d\t0\t%d\tlongest\t0\t0\t0\t%.0f\t\n", bucket->region, index,
                LONGEST, cores, 1000 * bucket->longest_ns);
      wants_another_run |= bucket && bucket->team && bucket->setting != NONE;
    }
  add_samples();
  if (wants_another_run)
    ask_for_more();
  recording_process = 0;
}

// A forked child takes turns of its own.
static void forget_parent(void) {
  regions = NULL;
  running = NULL;
  is_recording_thread = 0;
  atomic_flag_clear(&has_started);
}

static void start_recording(int allowed) {
  is_recording_thread = 1;
  recording_process = getpid();
  samples = checked(open_memstream(&samples_text, &samples_size), samples_path);
  count_earlier_bursts();
  clock_ns = clock_cost();
  // The program creates its threads once whatever the setting, so no setting pays for that. But
  // a region that may not be serial may have a clause, which libomp would apply to this one.
  if (allowed >> SERIAL & 1) {
#pragma omp parallel
    __asm__ volatile("");
  }
  atexit(finish_recording);
  pthread_atfork(NULL, NULL, forget_parent);
}

static int default_team(void) {
  int team = omp_get_max_threads(), limit = omp_get_thread_limit();
  return team < limit ? team : limit;
}

// Before `main` can change the team or the environment.
__attribute__((constructor)) static void read_environment(void) {
  const char *count = getenv("AUSPEX_SWEEP_REPEATS");
  samples_path = getenv("AUSPEX_SWEEP_SAMPLES");
  more_path = getenv("AUSPEX_SWEEP_MORE");
  cores = default_team();
  repeats = count && samples_path && more_path ? atoi(count) : 0;
}

int __auspex_region_begin(const char *region, double work, double trips, int allowed) {
  if (depth++ || !repeats || omp_in_parallel())
    return DEFAULT;
  if (!is_recording_thread) {
    if (atomic_flag_test_and_set(&has_started))
      return DEFAULT;
    start_recording(allowed);
  }
  call.work = fmin(fmax(work, 1), 0x1p64);
  call.trips = fmin(fmax(trips, 0), 0x1p64);
  Bucket *bucket = find_bucket(region, bucket_index(call.work));
  int team = default_team();
  if (!bucket->team)
    open_bucket(bucket, team, allowed);
  // What is allowed can change from call to call, with where the arrays lie.
  if (team != bucket->team || allowed != bucket->allowed)
    return DEFAULT;
  running = bucket;
  if (bucket->setting == NONE) {
    call.start = now_ns();
    return DEFAULT;
  }

  is_slicing = bucket->setting == SHAPE;
  if (is_slicing)
    memset(call.slice_ns, 0, sizeof call.slice_ns);
  int schedule = is_slicing ? DYNAMIC_FINE : SETTINGS[bucket->setting].schedule;
  if (schedule != SERIAL && bucket->threads[bucket->setting] != team)
    omp_set_num_threads(bucket->threads[bucket->setting]);
  call.start = now_ns();
  return schedule;
}

void __auspex_region_end(void) {
  if (--depth || !running)
    return;
  int64_t end = now_ns();
  if (default_team() != running->team)
    omp_set_num_threads(running->team);
  // The first setting is the default. A median hides a rare long call, which a profile must show.
  if (running->has_run && (running->setting == NONE || running->setting == 0))
    running->longest_ns = fmax(running->longest_ns, end - call.start);
  running->has_run = 1;
  if (running->setting != NONE)
    add_call(running, end);
  wants_more_calls |= running->setting != NONE;
  running = NULL;
  is_slicing = 0;
}

// Of the regions that ran since it was last asked, so a driver's loop ends whatever it calls.
int __auspex_region_wants_more(void) {
  if (!is_recording_thread)
    return 0;
  int wants_more = wants_more_calls;
  wants_more_calls = 0;
  return wants_more;
}

// The shape: dynamic loops are sent here, where one thread is given the slices in order.

static _Thread_local struct {
  int is_sliced;
  int64_t first, trips, pieces, given, piece_start;
} loop;

static int64_t piece_offset(int64_t piece) {
  return loop.trips / loop.pieces * piece + loop.trips % loop.pieces * piece / loop.pieces;
}

// A piece is whole iterations, so it can straddle slices.
static void add_piece(int64_t piece, double ns) {
  double from = (double)piece_offset(piece) * SLICES / loop.trips;
  double to = (double)piece_offset(piece + 1) * SLICES / loop.trips;
  for (int slice = from; slice < to && slice < SLICES; slice++)
    call.slice_ns[slice] += ns * (fmin(to, slice + 1) - fmax(from, slice)) / (to - from);
}

void __real___kmpc_dispatch_init_8(void *, int32_t, int32_t, int64_t, int64_t, int64_t, int64_t);
int __real___kmpc_dispatch_next_8(void *, int32_t, int32_t *, int64_t *, int64_t *, int64_t *);

void __wrap___kmpc_dispatch_init_8(void *place, int32_t thread, int32_t schedule, int64_t lower,
                                   int64_t upper, int64_t stride, int64_t chunk) {
  loop.is_sliced = is_slicing && stride == 1 && omp_get_num_threads() == 1;
  if (!loop.is_sliced) {
    __real___kmpc_dispatch_init_8(place, thread, schedule, lower, upper, stride, chunk);
    return;
  }
  loop.first = lower;
  loop.trips = upper < lower ? 0 : upper - lower + 1;
  loop.pieces = loop.trips < SLICES ? loop.trips : SLICES;
  loop.given = 0;
}

int __wrap___kmpc_dispatch_next_8(void *place, int32_t thread, int32_t *is_last, int64_t *lower,
                                  int64_t *upper, int64_t *stride) {
  if (!loop.is_sliced)
    return __real___kmpc_dispatch_next_8(place, thread, is_last, lower, upper, stride);
  if (loop.given)
    add_piece(loop.given - 1, now_ns() - loop.piece_start - clock_ns);
  if (loop.given == loop.pieces)
    return loop.is_sliced = 0;
  *lower = loop.first + piece_offset(loop.given++);
  *upper = loop.first + piece_offset(loop.given) - 1;
  if (stride)
    *stride = 1;
  if (is_last)
    *is_last = loop.given == loop.pieces;
  loop.piece_start = now_ns();
  return 1;
}
