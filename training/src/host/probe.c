// Describes and times this machine, and prints the JSON that `Machine` reads.
#define _GNU_SOURCE
#include <glob.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CALLS = 16, CHUNKS = 256, CHAIN = 4096, MIN_ROUNDS = 5, MAX_ROUNDS = 4096, STREAMS = 7 };
// The plugin may halve a team this many times.
enum { MAX_HALVINGS = 5 };
static const double COSTS_NS = 1e9, MIN_CPU_SHARE = 0.8;

// Keeps the optimiser from deleting an empty loop.
#define KEEP() __asm__ volatile("")

static int cores;

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static int ascending(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double median(double *values, int count) {
  qsort(values, count, sizeof *values, ascending);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double larger(double a, double b) { return a > b ? a : b; }

static void static_loop(int threads) {
#pragma omp parallel for num_threads(threads) schedule(static)
  for (long i = 0; i < threads; i++)
    KEEP();
}

// Monotonic, like the loops that the plugin writes.
static void dynamic_loop(long chunks_per_thread) {
#pragma omp parallel for num_threads(cores) schedule(monotonic : dynamic, 1)
  for (long i = 0; i < cores * chunks_per_thread; i++)
    KEEP();
}

static void fork_all(void) { static_loop(cores); }
static void fork_pair(void) { static_loop(cores < 2 ? cores : 2); }
static void fork_half(void) { static_loop(cores < 2 ? cores : cores / 2); }
static void fork_half_then_all(void) { fork_half(), fork_all(); }
static void one_chunk(void) { dynamic_loop(1); }
static void many_chunks(void) { dynamic_loop(1 + CHUNKS); }

static void add_chain(void) {
  long sum = 0, step = 1;
  // Some processors add a small constant in no time, so the step stays in a register.
  __asm__ volatile("" : "+r"(step));
#pragma clang loop unroll_count(16)
  for (int i = 0; i < CHAIN; i++) {
    sum += step;
    __asm__ volatile("" : "+r"(sum));
  }
}

enum { ALL, PAIR, HALF, HALF_THEN_ALL, ONE_CHUNK, MANY_CHUNKS, ADD_CHAIN, COSTS };
static void (*const RUN[COSTS])(void) = {
    fork_all, fork_pair, fork_half, fork_half_then_all, one_chunk, many_chunks, add_chain};

// Many short samples, taken in turn, so that a disturbance spoils few and favours none.
static void time_costs(double ns[COSTS]) {
  static double samples[COSTS][MAX_ROUNDS];
  double deadline = now_ns() + COSTS_NS;
  int rounds = 0;
  for (; rounds < MAX_ROUNDS && (rounds < MIN_ROUNDS || now_ns() < deadline); rounds++)
    for (int cost = 0; cost < COSTS; cost++) {
      RUN[cost]();
      double start = now_ns();
      for (int call = 0; call < CALLS; call++)
        RUN[cost]();
      samples[cost][rounds] = (now_ns() - start) / CALLS;
    }
  for (int cost = 0; cost < COSTS; cost++)
    ns[cost] = median(samples[cost], rounds);
}

// Apart from the other costs, as each change of team disturbs the sample after it.
static double team_fork_ns(int threads) {
  static double samples[MAX_ROUNDS];
  double deadline = now_ns() + COSTS_NS / COSTS;
  int rounds = 0;
  for (; rounds < MAX_ROUNDS && (rounds < MIN_ROUNDS || now_ns() < deadline); rounds++) {
    double start = now_ns();
    for (int call = 0; call < CALLS; call++)
      static_loop(threads);
    samples[rounds] = (now_ns() - start) / CALLS;
  }
  return median(samples, rounds);
}

// Bytes a nanosecond of `a = b + 3c`, on arrays that `threads` threads touched first: for that
// team, and for each of so many `halvings` of it.
static void time_memory(int threads, int halvings, double bytes, double *bandwidths) {
  long count = bytes / (3 * sizeof(double));
  double *a = malloc(3 * count * sizeof(double));
  if (!a) {
    fprintf(stderr, "error: cannot allocate %.0f bytes to time the memory\n", bytes);
    exit(1);
  }
  double *b = a + count, *c = b + count, samples[STREAMS];
#pragma omp parallel for num_threads(threads) schedule(static)
  for (long i = 0; i < count; i++)
    a[i] = b[i] = c[i] = 1;
  for (int halving = 0; halving <= halvings; halving++) {
    for (int sample = 0; sample < STREAMS; sample++) {
      double start = now_ns();
#pragma omp parallel for num_threads(threads >> halving) schedule(static)
      for (long i = 0; i < count; i++)
        a[i] = b[i] + 3 * c[i];
      samples[sample] = bytes / (now_ns() - start);
    }
    bandwidths[halving] = median(samples, STREAMS);
  }
  free(a);
}

// Well past the caches that `threads` threads can reach, and well within the memory.
static double uncached_bytes(int threads, double l3_bytes) {
  double wanted = larger(larger(4 * l3_bytes, 64 << 20), threads * (double)(16 << 20));
  double limit = (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 8;
  return wanted < limit ? wanted : limit;
}

static int read_cache_property(int cpu, int index, const char *property, char word[32]) {
  char path[128];
  snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cache/index%d/%s", cpu, index,
           property);
  FILE *file = fopen(path, "r");
  if (!file)
    return 0;
  int found = fscanf(file, "%31s", word) == 1;
  fclose(file);
  return found;
}

// The number that a property of a data cache starts with, or -1.
static long cache_number(int cpu, int level, const char *property) {
  char word[32];
  for (int index = 0; read_cache_property(cpu, index, "level", word); index++)
    if (atoi(word) == level && read_cache_property(cpu, index, "type", word) &&
        strcmp(word, "Instruction") && read_cache_property(cpu, index, property, word))
      return atol(word);
  return -1;
}

static long cache_bytes(int level) { return larger(cache_number(0, level, "size"), 0) * 1024; }

// Of the processors that the team runs on. Each instance is known by its first processor.
static int l3_count(void) {
  cpu_set_t firsts;
  CPU_ZERO(&firsts);
#pragma omp parallel num_threads(cores)
  {
    long first = cache_number(sched_getcpu(), 3, "shared_cpu_list");
#pragma omp critical
    if (first >= 0)
      CPU_SET(first, &firsts);
  }
  return CPU_COUNT(&firsts);
}

// Nodes of memory alone run no threads, so only those that list a processor count.
static int numa_nodes(void) {
  glob_t lists;
  int nodes = 0, first;
  if (glob("/sys/devices/system/node/node*/cpulist", 0, NULL, &lists))
    return 1;
  for (size_t i = 0; i < lists.gl_pathc; i++) {
    FILE *list = fopen(lists.gl_pathv[i], "r");
    if (list) {
      nodes += fscanf(list, "%d", &first) == 1;
      fclose(list);
    }
  }
  globfree(&lists);
  return nodes ? nodes : 1;
}

// Stops short of any character that JSON would have to escape.
static const char *processor_name(void) {
  static char name[128];
  char line[256];
  FILE *file = fopen("/proc/cpuinfo", "r");
  if (file) {
    while (fgets(line, sizeof line, file) && sscanf(line, "model name : %127[^\"\\\t\n]", name) < 1)
      continue;
    fclose(file);
  }
  return name;
}

int main(void) {
  cores = omp_get_max_threads();
  if (cores > omp_get_thread_limit())
    cores = omp_get_thread_limit();
  double ns[COSTS];
  double started_ns = now_ns();
  time_costs(ns);
  double busy_cores = 1e9 * clock() / CLOCKS_PER_SEC / (now_ns() - started_ns);
  if (busy_cores < MIN_CPU_SHARE * cores)
    fprintf(stderr,
            "warning: %d threads got only %.1f cores, so the costs are too high. Is other work "
            "running, or is OMP_WAIT_POLICY passive?\n",
            cores, busy_cores);
  long l3_bytes = cache_bytes(3);
  int l3_instances = l3_count(), halvings = 0;
  while (halvings < MAX_HALVINGS && cores >> (halvings + 1) >= 2)
    halvings++;
  double on_teams[1 + MAX_HALVINGS], on_one;
  time_memory(cores, halvings, uncached_bytes(cores, (double)l3_bytes * l3_instances), on_teams);
  time_memory(1, 0, uncached_bytes(1, l3_bytes), &on_one);

  printf("{\n  \"format\": \"auspex-machine\",\n  \"version\": 1,\n");
  printf("  \"name\": \"%s\",\n", processor_name());
  printf("  \"cores\": %d,\n", cores);
  printf("  \"numa_nodes\": %d,\n", numa_nodes());
  printf("  \"l1_bytes\": %ld,\n", cache_bytes(1));
  printf("  \"l2_bytes\": %ld,\n", cache_bytes(2));
  printf("  \"l3_bytes\": %ld,\n", l3_bytes);
  if (l3_instances)
    printf("  \"l3_count\": %d,\n", l3_instances);
  printf("  \"fork_ns\": %.1f,\n", ns[ALL]);
  printf("  \"pair_fork_ns\": %.1f,\n", ns[PAIR]);
  printf("  \"resize_ns\": %.1f,\n", larger(ns[HALF_THEN_ALL] - ns[HALF] - ns[ALL], 0));
  printf("  \"dispatch_start_ns\": %.1f,\n", larger(ns[ONE_CHUNK] - ns[ALL], 0));
  printf("  \"dispatch_ns\": %.1f,\n", larger(ns[MANY_CHUNKS] - ns[ONE_CHUNK], 0) / CHUNKS);
  printf("  \"cycle_ns\": %.4f,\n", ns[ADD_CHAIN] / CHAIN);
  printf("  \"core_bandwidth\": %.4g,\n", on_one);
  printf("  \"bandwidth\": %.4g,\n", on_teams[0]);
  printf("  \"teams\": [");
  for (int halving = halvings; halving > 0; halving--)
    printf("\n    {\"threads\": %d, \"fork_ns\": %.1f, \"bandwidth\": %.4g}%s", cores >> halving,
           team_fork_ns(cores >> halving), on_teams[halving], halving > 1 ? "," : "\n  ");
  printf("]\n}\n");
}
