// Calls a generated OpenMP loop on 1 to 8 threads at several sizes. Each line names a call, and
// gives a digest of all that each of its repeats left behind.
#include <errno.h>
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { THREADS = 8, REPEATS = 2, WIDTH = 3, MOST = THREADS * 70, PAGES = 1 << 16 };

struct spare { int length; long index; };
struct result { unsigned a, b; double sum; };

#ifdef __FAST_MATH__
#define BAD_SQUARE 1.0
#else
#define BAD_SQUARE -1.0
#endif

#pragma omp declare reduction(reversed : unsigned : omp_out = omp_in - omp_out)

#define PARAMETERS                                                                                 \
  int n, int block, int width, int zero, unsigned *out, const unsigned *in, unsigned *grid,        \
      unsigned *bins, unsigned *counts, double *reals, long *slots, const long *lengths,           \
      const long *starts, const int *owners, const short *weights, struct spare *spare,            \
      const struct spare *absent, struct result *result
#define ARGUMENTS                                                                                  \
  n, block, width, zero, out, in, grid, bins, counts, reals, slots, lengths, starts, owners,       \
      weights, spare, absent, result
typedef void Loop(PARAMETERS);

#define KEEP kept[0] = 0, kept[1] = 1
static unsigned a, b, kept[2], notes[MOST];
static double sum;

static struct {
  unsigned out[MOST], in[MOST], grid[WIDTH * MOST], bins[4 * THREADS], counts[THREADS];
  unsigned notes[MOST];
  double reals[MOST];
  struct result result;
  uint64_t error;
} state;

// A build for a sweep has every legal choice of each region, and asks here which to take.
enum { DEFAULT, SERIAL, STATIC, COARSE, FINE, GUIDED, SMALLER_TEAM = 8 };
static int team;

int __auspex_region_begin(const char *region, double work, double trips, int allowed) {
  static const int by_team[] = {STATIC, STATIC, COARSE, SERIAL, GUIDED, SMALLER_TEAM, FINE, STATIC};
  int choice = by_team[team - 1];
  if (!(allowed >> choice & 1)) return DEFAULT;
  if (choice != SMALLER_TEAM) return choice;
  omp_set_num_threads(team - 2);
  return DEFAULT;
}

void __auspex_region_end(void) { omp_set_num_threads(team); }

// So many numbers, with memory that cannot be read straight after them.
static long *before_a_gap(char **pages, int count) {
  if (!*pages) {
    *pages = mmap(NULL, 2 * PAGES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(*pages + PAGES, PAGES, PROT_NONE);
  }
  return (long *)(*pages + PAGES) - count;
}

// The volatile pointer keeps the optimiser from fitting the loop to its arguments.
static uint64_t call(Loop *volatile loop, int threads, int block, int is_in_place) {
  static char *pages[2];
  static long slots[MOST];
  static int owners[MOST];
  static short weights[8 * MOST];
  int n = threads * block;
  long *lengths = before_a_gap(&pages[0], n), *starts = before_a_gap(&pages[1], n + 1);
  struct spare spare = {5, 0x7f7f7f7f7f};
  memset(&state, 0, sizeof state);
  memset(slots, 0x11, sizeof slots);
  starts[0] = 0;
  for (int i = 0; i < n; i++) {
    lengths[i] = i * i % 7, starts[i + 1] = starts[i] + lengths[i], owners[i] = i / block;
    state.out[i] = i, state.in[i] = 5 * i, state.reals[i] = i % 11, weights[i] = i * 40503u;
  }
  memset(notes, 0, sizeof notes);
  errno = 0;
  loop(n, block, WIDTH, 0, state.out, is_in_place ? state.out : state.in, state.grid, state.bins,
       state.counts, state.reals, slots, lengths, starts, owners, weights, &spare, NULL,
       &state.result);
  state.error = errno == EDOM;
  memcpy(state.notes, notes, sizeof notes);

  uint64_t digest = 0, word;
  for (size_t at = 0; at < sizeof state; at += sizeof word) {
    memcpy(&word, (char *)&state + at, sizeof word);
    digest = (digest ^ digest >> 29 ^ word) * 1099511628211u;
  }
  return digest;
}

static void run(const char *name, Loop *loop) {
  static const int blocks[] = {0, 1, 9, MOST / THREADS};
  for (int threads = 1; threads <= THREADS; threads++) {
    omp_set_num_threads(team = threads);
    for (size_t size = 0; size < sizeof blocks / sizeof *blocks; size++)
      for (int is_in_place = 0; is_in_place < 2; is_in_place++) {
        printf("%s,threads=%d,block=%d,in_place=%d", name, threads, blocks[size], is_in_place);
        for (int repeat = 0; repeat < REPEATS; repeat++)
          printf(" %llx", (unsigned long long)call(loop, threads, blocks[size], is_in_place));
        putchar('\n');
      }
  }
}
