// Times builds of one kernel against each other in one process, for lab/benchmarks/openmp_kernels.py.
// Prints a line of JSON for each size and variant, with every sample.
#include "catalog.h"

#include <dlfcn.h>
#include <err.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "expected KERNEL SIZE ROUNDS SUBJECTS THREADS:LIBRARY...\n"
    "SIZE is n, or a time such as 3ms at which growing sizes stop. The libraries start with the\n"
    "serial copy and the default, and the first SUBJECTS of them are never pruned.";

enum { MAX_ROUNDS = 64, SCOUTING_ROUNDS = 2 };
enum { SERIAL, DEFAULT };
static const double SHORTEST_NS = 30;   // below this, the call itself is most of the time
static const double BATCH_NS = 150e3;   // far above the cost of reading the clock
static const double LONG_CALL_NS = 2e6; // a call this long is its own warm-up
static const double CONTENDER = 1.5, HOPELESS = 4; // times the best variant, and the default
static const long SMALL_BYTES = 1L << 20;
static const double TOLERANCE = 1e-10; // reductions add in another order

typedef struct {
  Entry *entry;
  int threads;
  bool is_subject, dropped, wrong;
  int sample_count;
  double fastest_ns, samples[MAX_ROUNDS];
} Variant;

static Variant *variants;
static int variant_count, all_threads;

#define FOR_EACH_LIVE(v)                                                                           \
  for (Variant *v = variants; v < variants + variant_count; v++)                                   \
    if (!v->dropped)

static double run(const Variant *variant, const Problem *problem, long calls) {
  omp_set_num_threads(variant->threads);
  return ns_per_call(variant->entry, problem, calls);
}

// Checking costs far more than a cheap kernel, so large sizes check only the subjects.
static void check_results(Problem *problem) {
  FOR_EACH_LIVE(v) {
    if (!v->is_subject && problem_bytes(problem) > SMALL_BYTES)
      continue;
    problem_reset(problem);
    run(v, problem, 1);
    omp_set_num_threads(all_threads);
    if (v == &variants[SERIAL])
      problem_expect(problem);
    else
      v->wrong = !(problem_error(problem) <= TOLERANCE);
  }
}

static double sample(const Variant *variant, const Problem *problem) {
  double ns = run(variant, problem, 1);
  if (ns >= LONG_CALL_NS)
    return ns;
  // Growing batches settle the team and the caches, and find how many calls fill a batch.
  for (int i = 0; i < 2 && ns < BATCH_NS; i++)
    ns = run(variant, problem, ceil(BATCH_NS / 4 / ns));
  return run(variant, problem, ceil(BATCH_NS / ns));
}

// A new order each round, so that neither a slow spell nor a neighbour's cache state favours any.
static void shuffle(int *order) {
  static long position;
  for (int i = 0; i < variant_count; i++) {
    int other = below(position++, i + 1, 0);
    order[i] = order[other];
    order[other] = i;
  }
}

// The subjects after the default are not stock builds, and have no say in what the search prunes.
static double fastest_stock_ns(void) {
  double ns = INFINITY;
  FOR_EACH_LIVE(v) {
    if (!v->is_subject || v <= &variants[DEFAULT])
      ns = fmin(ns, v->fastest_ns);
  }
  return ns;
}

static void take_samples(const Problem *problem, int rounds) {
  FOR_EACH_LIVE(v) v->sample_count = 0, v->fastest_ns = INFINITY;
  int order[variant_count];
  memset(order, 0, sizeof order);
  for (int round = 0; round < rounds; round++) {
    double best_ns = fastest_stock_ns();
    shuffle(order);
    for (int i = 0; i < variant_count; i++) {
      Variant *v = &variants[order[i]];
      bool contends = round < SCOUTING_ROUNDS || v->fastest_ns < CONTENDER * best_ns;
      if (v->dropped || !(v->is_subject || contends))
        continue;
      double ns = v->samples[v->sample_count++] = sample(v, problem);
      v->fastest_ns = fmin(v->fastest_ns, ns);
    }
  }
  omp_set_num_threads(all_threads);
}

static void print_samples(long n, const Problem *problem) {
  FOR_EACH_LIVE(v) {
    printf("{\"size\": %ld, \"trips\": %ld, \"variant\": %td, \"wrong\": %s, \"ns\": [", n,
           problem->extent[0], v - variants, v->wrong ? "true" : "false");
    for (int s = 0; s < v->sample_count; s++)
      printf("%s%.2f", s ? ", " : "", v->samples[s]);
    puts("]}");
  }
}

// Returns the longer time of the serial copy and the default, or 0 if the size is too small to time.
static double compare_at(const Kernel *kernel, long n, int rounds, double shortest_ns) {
  Problem problem = kernel->problem(n);
  problem_allocate(&problem);
  double ns = 0;
  if (sample(&variants[SERIAL], &problem) >= shortest_ns) {
    omp_set_num_threads(all_threads);
    check_results(&problem);
    take_samples(&problem, rounds);
    print_samples(n, &problem);
    ns = fmax(variants[SERIAL].fastest_ns, variants[DEFAULT].fastest_ns);
    // Small chunks of a cheap loop would otherwise take most of the time.
    double hopeless_ns = fmax(LONG_CALL_NS / 2, HOPELESS * ns);
    FOR_EACH_LIVE(v) v->dropped = !v->is_subject && v->fastest_ns > hopeless_ns;
  }
  omp_set_num_threads(all_threads);
  problem_free(&problem);
  return ns;
}

static void load_variants(const Kernel *kernel, char **specifications, int subjects) {
  variants = calloc(variant_count, sizeof *variants);
  if (!variants)
    err(1, "cannot allocate the variants");
  for (int i = 0; i < variant_count; i++) {
    char *colon;
    int threads = strtol(specifications[i], &colon, 10);
    if (threads < 1 || *colon != ':')
      errx(2, "%s", USAGE);
    variants[i] = (Variant){find_entry(dlopen(colon + 1, RTLD_NOW), kernel), threads, i < subjects};
  }
}

int main(int argc, char **argv) {
  if (argc < 7)
    errx(2, "%s", USAGE);
  const Kernel *kernel = find_kernel(argv[1]);
  char *unit;
  double size = strtod(argv[2], &unit);
  int rounds = atoi(argv[3]), subjects = atoi(argv[4]);
  if (!(size > 0) || (*unit && strcmp(unit, "ms")) || subjects <= DEFAULT)
    errx(2, "%s", USAGE);
  if (rounds < SCOUTING_ROUNDS || rounds > MAX_ROUNDS)
    errx(2, "ROUNDS must be from %d to %d", SCOUTING_ROUNDS, MAX_ROUNDS);
  all_threads = omp_get_max_threads();
  variant_count = argc - 5;
  load_variants(kernel, argv + 5, subjects);

  if (!*unit) {
    compare_at(kernel, size, rounds, 0);
    return 0;
  }
  double ns = 0, shortest_ns = kernel->order ? SHORTEST_NS : 0;
  for (long n = next_size(kernel, 0); n && ns < size * 1e6; n = next_size(kernel, n))
    ns = compare_at(kernel, n, rounds, shortest_ns);
}
