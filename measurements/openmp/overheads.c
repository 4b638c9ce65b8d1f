// Times the OpenMP runtime itself on constructs that do no work, and prints overheads.csv.
#include "../common/timing.h"

#include <omp.h>
#include <stdio.h>
#include <unistd.h>

enum { SAMPLES = 15, SLEEPY_SAMPLES = 5, CALLS = 200, TRIPS = 4096 };

// Keeps the optimiser from deleting an empty region or loop.
#define KEEP() __asm__ volatile("")
#define PRAGMA(text) _Pragma(#text)

static void fork_join(int threads) {
#pragma omp parallel num_threads(threads)
  KEEP();
}

// What a program pays when neighbouring regions use teams of different sizes.
static void fork_pair(int threads) {
  fork_join(threads);
  fork_join(omp_get_max_threads());
}

static void barriers(int threads) {
#pragma omp parallel num_threads(threads)
  for (int i = 0; i < CALLS; i++) {
#pragma omp barrier
  }
}

static void fork_reduce(int threads) {
  double sum = 0;
#pragma omp parallel num_threads(threads) reduction(+ : sum)
  sum += 1;
}

// A function that gives each thread `trips` empty iterations.
#define EMPTY_LOOP(name, trips, ...)                                                               \
  static void name(int threads) {                                                                  \
    PRAGMA(omp parallel for num_threads(threads) schedule(__VA_ARGS__))                            \
    for (int i = 0; i < threads * trips; i++)                                                      \
      KEEP();                                                                                      \
  }
EMPTY_LOOP(fork_static, 1, static)
EMPTY_LOOP(fork_dynamic, 1, dynamic)
EMPTY_LOOP(fork_guided, 1, guided)
EMPTY_LOOP(static_chunks, TRIPS, static, 1)
EMPTY_LOOP(dynamic_chunks, TRIPS, dynamic, 1)
EMPTY_LOOP(monotonic_chunks, TRIPS, monotonic : dynamic, 1)
EMPTY_LOOP(runtime_chunks, TRIPS, runtime)

static const struct {
  const char *name;
  void (*run)(int threads);
  int calls, events_per_call;
} COSTS[] = {
    {"fork_join", fork_join, CALLS, 1},
    {"fork_pair", fork_pair, CALLS, 1},
    {"fork_reduce", fork_reduce, CALLS, 1},
    {"fork_static", fork_static, CALLS, 1},
    {"fork_dynamic", fork_dynamic, CALLS, 1},
    {"fork_guided", fork_guided, CALLS, 1},
    {"barrier", barriers, 1, CALLS},
    {"chunk_static", static_chunks, 4, TRIPS},
    {"chunk_dynamic", dynamic_chunks, 4, TRIPS},
    {"chunk_monotonic_dynamic", monotonic_chunks, 4, TRIPS},
    {"chunk_runtime_static", runtime_chunks, 4, TRIPS},
};

static double ns_per_call(void (*run)(int), int threads, int calls) {
  double start = now_ns();
  for (int i = 0; i < calls; i++)
    run(threads);
  return (now_ns() - start) / calls;
}

static void report(const char *cost, int threads, double *samples, int count) {
  Summary time = summarise(samples, count);
  printf("%s,%d,%.1f,%.3f\n", cost, threads, time.median, time.noise);
}

int main(void) {
  omp_set_schedule(omp_sched_static, 1);
  puts("cost,threads,ns,noise");
  for (int threads = 1; threads <= omp_get_max_threads(); threads *= 2) {
    double samples[SAMPLES];
    for (size_t c = 0; c < sizeof COSTS / sizeof *COSTS; c++) {
      COSTS[c].run(threads);
      for (int s = 0; s < SAMPLES; s++)
        samples[s] = ns_per_call(COSTS[c].run, threads, COSTS[c].calls) / COSTS[c].events_per_call;
      report(COSTS[c].name, threads, samples, SAMPLES);
    }
    fork_join(threads);
    for (int s = 0; s < SLEEPY_SAMPLES; s++) {
      usleep(250 * 1000); // idle workers spin for 200 ms, then sleep
      samples[s] = ns_per_call(fork_join, threads, 1);
    }
    report("fork_asleep", threads, samples, SLEEPY_SAMPLES);
  }
}
