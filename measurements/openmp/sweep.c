// Times one kernel over sizes, thread counts and schedules, and prints rows of openmp.csv.
#include "../common/problem.h"
#include "../common/timing.h"

#include <dlfcn.h>
#include <err.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CONFIGS = 256, SHORT_ROUNDS = 7, LONG_ROUNDS = 5 };
static const double BATCH_NS = 150e3;   // far above the cost of reading the clock
static const double LONG_CALL_NS = 2e6; // a call this long is its own warm-up
static const long MAX_BYTES = 1L << 30;
static const double TOLERANCE = 1e-10; // reductions add in another order

typedef struct {
  const char *name, *kind;
  int order;
  Problem (*problem)(long n);
} Kernel;

#define KERNEL(name, kind, order, trips, ...)                                                      \
  static Problem name##_problem(long n) { return (Problem){{trips}, {__VA_ARGS__}}; }
#include "catalog.def"
#undef KERNEL

static const Kernel KERNELS[] = {
#define KERNEL(name, kind, order, ...) {#name, #kind, order, name##_problem},
#include "catalog.def"
    {0}};

// The Makefile builds one library of all the kernels for each of these.
static const struct {
  const char *name;
  int chunk;
} SERIAL = {"serial", 0}, SCHEDULES[] = {
    {"default", 0},  {"static", 1},    {"static", 16}, {"static", 256}, {"dynamic", 1},
    {"dynamic", 16}, {"dynamic", 256}, {"guided", 1},  {"guided", 16},
};

// Kernels take only integers and pointers, which x86-64 and AArch64 pass alike, so one type calls all.
typedef void Entry(long, long, long, long, long, long, long, long);

typedef struct {
  const char *schedule;
  int chunk, threads;
  Entry *entry;
  bool dropped, correct;
  double last_ns, samples[SHORT_ROUNDS];
} Config;

static Config load_config(const char *kernel, const char *schedule, int chunk, int threads) {
  char path[64];
  snprintf(path, sizeof path, "$ORIGIN/variants/%s-%d.so", schedule, chunk);
  void *library = dlopen(path, RTLD_NOW);
  Entry *entry = library ? (Entry *)dlsym(library, kernel) : NULL;
  if (!entry)
    errx(1, "%s", dlerror());
  return (Config){schedule, chunk, threads, entry};
}

// The serial copy comes first, and each thread count starts with its default schedule.
static int load_configs(const char *kernel, Config *configs) {
  int count = 0;
  configs[count++] = load_config(kernel, SERIAL.name, SERIAL.chunk, 1);
  for (int threads = 1; threads <= omp_get_max_threads(); threads *= 2)
    for (size_t s = 0; s < sizeof SCHEDULES / sizeof *SCHEDULES; s++)
      configs[count++] = load_config(kernel, SCHEDULES[s].name, SCHEDULES[s].chunk, threads);
  return count;
}

static double ns_per_call(const Config *config, const Problem *problem, long calls) {
  long w[MAX_ARGUMENTS];
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    const Argument *a = &problem->arguments[i];
    w[i] = is_buffer(a) ? (long)a->data : a->count;
  }
  double start = now_ns();
  for (long i = 0; i < calls; i++)
    config->entry(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
  return (now_ns() - start) / calls;
}

static void check(Config *config, Problem *problem, bool is_reference) {
  int all_threads = omp_get_max_threads();
  problem_reset(problem);
  omp_set_num_threads(config->threads);
  config->last_ns = ns_per_call(config, problem, 1);
  omp_set_num_threads(all_threads);
  if (is_reference)
    problem_expect(problem);
  config->correct = problem_error(problem) <= TOLERANCE;
}

static double sample(Config *config, const Problem *problem) {
  long calls = 1;
  omp_set_num_threads(config->threads);
  if (config->last_ns < LONG_CALL_NS) {
    // Growing batches settle the team and the caches, and find how many calls fill a batch.
    double ns = ns_per_call(config, problem, calls);
    for (int i = 0; i < 2 && ns < BATCH_NS; i++)
      ns = ns_per_call(config, problem, calls = ceil(BATCH_NS / 4 / ns));
    calls = ceil(BATCH_NS / ns);
  }
  return config->last_ns = ns_per_call(config, problem, calls);
}

// Returns the longest time among the serial copy and the default schedules.
static double measure(const char *kernel, long n, Problem *problem, Config *configs, int count) {
  for (Config *c = configs; c < configs + count; c++)
    if (!c->dropped)
      check(c, problem, c == configs);

  // Each round visits every configuration, so that a slow spell of the machine hits all alike.
  int all_threads = omp_get_max_threads();
  int rounds = configs->last_ns < LONG_CALL_NS ? SHORT_ROUNDS : LONG_ROUNDS;
  for (int round = 0; round < rounds; round++)
    for (Config *c = configs; c < configs + count; c++)
      if (!c->dropped)
        c->samples[round] = sample(c, problem);
  omp_set_num_threads(all_threads);

  double longest_ns = 0, default_ns = 0;
  for (Config *c = configs; c < configs + count; c++) {
    if (c->dropped)
      continue;
    Summary time = summarise(c->samples, rounds);
    printf("%s,%ld,%ld,%ld,%d,%s,%d,%.*f,%.3f,%d\n", kernel, n, problem->extent[0],
           problem_bytes(problem), c->threads, c->schedule, c->chunk, time.median < 1000,
           time.median, time.noise, c->correct);
    if (c->chunk == 0)
      default_ns = time.median;
    longest_ns = fmax(longest_ns, default_ns);
    // Small chunks of a cheap loop would otherwise take most of the time of the sweep.
    c->dropped = time.median > LONG_CALL_NS && time.median > 4 * default_ns;
  }
  return longest_ns;
}

static void sweep(const Kernel *kernel, double limit_ns) {
  static const double FIRST_SIZE[] = {[1] = 16, [2] = 8, [3] = 6};
  static Config configs[MAX_CONFIGS];
  int count = load_configs(kernel->name, configs);
  double longest_ns = 0;
  for (int step = 0; longest_ns < limit_ns; step++) {
    long n = ladder_size(kernel->name, FIRST_SIZE[kernel->order], kernel->order, step);
    Problem problem = kernel->problem(n);
    if (problem_bytes(&problem) > MAX_BYTES)
      break;
    problem_allocate(&problem);
    longest_ns = measure(kernel->name, n, &problem, configs, count);
    problem_free(&problem);
  }
}

int main(int argc, char **argv) {
  if (argc == 2 && !strcmp(argv[1], "--list")) {
    for (const Kernel *k = KERNELS; k->name; k++)
      printf("%s,%s\n", k->name, k->kind);
    return 0;
  }
  if (argc != 3 || !(atof(argv[2]) > 0))
    errx(2, "expected --list, or KERNEL MS: sizes grow until a call takes MS milliseconds");
  for (const Kernel *k = KERNELS; k->name; k++)
    if (!strcmp(k->name, argv[1])) {
      sweep(k, atof(argv[2]) * 1e6);
      return 0;
    }
  errx(2, "no kernel is named %s", argv[1]);
}
