// Regions that may run on the host. Each step names itself on standard error, where the runtime
// then reports its launches, and prints its results.

#include <math.h>
#include <stdio.h>

#define LOOP target teams distribute parallel for
enum { LARGE = 1 << 17 };

static float x[LARGE], y[LARGE];
static int counts[16];
struct Job { int count; float *values; };
struct Pair { int first, second; } pair = {1, 2};

static void begin(const char *name) {
  fprintf(stderr, "step %s\n", name);
  for (int i = 0; i < LARGE; i++) x[i] = i % 7, y[i] = 1.0f / (1 + i % 5);
}

static void show(long more) {
  double sum = 0;
  for (int i = 0; i < LARGE; i++) sum += (1 + i % 3) * (x[i] + 2.0 * y[i]);
  printf("%a %ld\n", sum, more);
}

void settle(int n, float *v) {
#pragma omp LOOP map(tofrom : v[:n])
  for (int i = 0; i < n; i++)
    for (int step = 0; step < 300; step++) v[i] = v[i] / (1.5f + v[i]) + 0.25f;
}

void shift(int n, const float *from, float *to) {
#pragma omp LOOP map(to : from[:n]) map(tofrom : to[:n]) dist_schedule(static, 8) schedule(dynamic)
  for (int i = 0; i < n; i++) to[i] += 3 * sqrtf(from[i]);
}

void field(struct Job *job) {
#pragma omp LOOP map(to : job[:1]) map(tofrom : job->values[:job->count])
  for (int i = 0; i < job->count; i++) job->values[i] *= 2;
}

long reduce(int n, float *v) {
  long sum = 0;
  int most = 0;
#pragma omp LOOP map(to : v[:n]) reduction(+ : sum) reduction(max : most)
  for (int i = 0; i < n; i++) {
    int value = v[i];
    if (value > 2) sum += value;
    if (value > most) most = value;
  }
  return 100 * sum + most;
}

void histogram(int n) {
#pragma omp LOOP map(to : x[:n])
  for (int i = 0; i < n; i++) {
    int bins[2] = {x[i], 15};
#pragma omp atomic
    counts[bins[i % 2]]++;
  }
}

int second(void) {
  int seen;
#pragma omp target map(from : seen)
  seen = pair.second;
  return seen;
}

int main(void) {
  begin("small"), settle(8, y), show(0);
  begin("large"), settle(LARGE, y), show(0);
  begin("apart"), shift(50, x, y), show(0);
  begin("field"), field(&(struct Job){50, y}), show(0);
  begin("reduce"), show(reduce(50, x));
  begin("histogram"), histogram(50), show(counts[3] + 100 * counts[15]);
  begin("whole"), show(second());

  begin("overlap"), shift(50, y, y), show(0);
  begin("present");
#pragma omp target data map(to : y[:8])
  settle(8, y);
  show(0);
  begin("part");
#pragma omp target data map(to : pair.second)
  pair.second = 3, show(second());
  begin("nested");
#pragma omp parallel num_threads(2)
#pragma omp single
  settle(8, y);
  show(0);
}
