// A guard may read only what its loop would, and nothing that the loop writes first. Here any other
// read hits a page that cannot be read. The plain rule always asks for a guard.
// RUN: env AUSPEX_DECIDER=stock clang -O2 -fopenmp -fpass-plugin=%{plugin} %s -o %t
// RUN: env OMP_WAIT_POLICY=passive OMP_NUM_THREADS=1 %t

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define LOOP __attribute__((noinline)) void
#define EACH _Pragma("omp parallel for") for (int i = 0; i < n; i++)
#define WORK(length) for (int j = i; j < (length); j++) out[i] += j
enum { PAGE = 4096, N = 8 };
static double out[N];

LOOP writes_its_index_first(int n, int *index, const int *lengths) {
  EACH {
    index[i] = 0;
    if (i == 0) WORK(lengths[index[0]]);
  }
}

// One thread may pass a value from each iteration to the next.
LOOP moves_its_pointer(int n, int **cursor, int *lengths) {
  EACH {
    WORK((*cursor)[i]);
    *cursor = lengths;
  }
}

LOOP follows_another_loop(int n, int *index, const int *lengths) {
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < n; i++) index[i] = 0;
#pragma omp for
    for (int i = 0; i < n; i++) WORK(lengths[index[0]]);
  }
}

LOOP has_an_unknown_count(float count, const int *lengths) {
#pragma omp parallel for
  for (int i = 0; i < ((int)count & 7) + 1; i++) WORK(lengths[i]);
}

static int *fresh;
LOOP writes_its_lengths_first(int n, int *written, const int *lengths) {
  EACH {
    written[i] = 3;
    WORK(lengths[i]);
  }
}

// The page opens at its first access, which has to be the loop's write to its start.
static void open_page(int signal, siginfo_t *access, void *context) {
  if (access->si_addr != fresh) abort();
  mprotect(fresh, PAGE, PROT_READ | PROT_WRITE);
}

int main(void) {
  char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, PAGE, PROT_READ | PROT_WRITE);
  int *end = (int *)(pages + PAGE), *lengths = end - N, *cursor = end - 1, index[N];
  memset(index, 0x7f, sizeof index);
  writes_its_index_first(N, index, lengths);
  moves_its_pointer(N, &cursor, lengths);
  memset(index, 0x7f, sizeof index);
  follows_another_loop(N, index, lengths);
  has_an_unknown_count(N - 1, lengths);

  fresh = (int *)(pages + 2 * PAGE);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = open_page, .sa_flags = SA_SIGINFO}, NULL);
  writes_its_lengths_first(N, fresh, fresh);
}
