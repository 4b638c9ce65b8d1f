// REQUIRES: x86_64
//
// Each of these could give another result on the host, so no model may move it.
//
// RUN: %{scratch}
// RUN: %{never} AUSPEX_DEVICE=apply clang -O1 %{offload} -fpass-plugin=%{plugin} -Rpass=auspex-device \
// RUN:   -Rpass-missed=auspex-device -fno-caret-diagnostics -c %s 2>&1 | FileCheck %s --implicit-check-not 'runs on the host'
// RUN: %{never} AUSPEX_DEVICE=apply AUSPEX_REASSOCIATE=1 clang -O0 %{offload} -fpass-plugin=%{plugin} \
// RUN:   -Rpass=auspex-device -fno-caret-diagnostics -c %s 2>&1 | FileCheck %s --check-prefix ROUNDS --implicit-check-not 'runs on the host'

#include <omp.h>
#include <stdint.h>

#define LOOP target teams distribute parallel for

// CHECK: 'clause#0' stays on the device, as it has an `if` clause
void clause(int n, int *v) {
#pragma omp LOOP map(v[:n]) if (target : n > 5)
  for (int i = 0; i < n; i++) v[i] = i;
}

// CHECK: 'scratch#0' stays on the device, as it writes data that is not copied back
void scratch(int n, int *v, int *w) {
#pragma omp LOOP map(to : v[:n]) map(from : w[:n])
  for (int i = 0; i < n; i++) *(i % 2 ? &v[i] : &w[i]) = i;
}

int offset = 1;
#pragma omp declare target(offset)
// CHECK: 'global#0' stays on the device, as that has its own copy of 'offset'
void global(int n, int *v) {
#pragma omp LOOP map(v[:n])
  for (int i = 0; i < n; i++) v[i] = offset;
}

// CHECK: 'bare#0' stays on the device, as it uses a pointer to data that it does not map
// CHECK: 'bare#1' stays on the device, as it uses a pointer to data that it does not map
// CHECK: 'bare#2' stays on the device, as it uses a pointer that cannot be followed to a map
// CHECK: 'bare#3' stays on the device, as its data has to be there already
void bare(int n, int *v, int **rows) {
#pragma omp LOOP
  for (int i = 0; i < n; i++) v[i] = i;
#pragma omp LOOP is_device_ptr(v)
  for (int i = 0; i < n; i++) v[i] = i;
#pragma omp LOOP map(rows[:n])
  for (int i = 0; i < n; i++) rows[i][0] = i;
#pragma omp LOOP map(present, tofrom : v[:n])
  for (int i = 0; i < n; i++) v[i] = i;
}

// CHECK: 'asks#0' stays on the device, as it calls a `declare variant`
// CHECK: 'asks#1' stays on the device, as it calls 'omp_get_thread_num'
// CHECK: 'asks#2' stays on the device, as it uses an address as data
// CHECK: 'asks#3' stays on the device, as its `num_teams` or `thread_limit`
void asks(int n, long *v) {
#pragma omp target map(v[:1])
  v[0] = omp_is_initial_device();
#pragma omp LOOP map(v[:n])
  for (int i = 0; i < n; i++) v[i] = omp_get_thread_num();
#pragma omp LOOP map(v[:n])
  for (int i = 0; i < n; i++) v[i] = (intptr_t)&v[i];
#pragma omp LOOP map(v[:n]) num_teams(1000)
  for (int i = 0; i < n; i++) v[i] = i;
}

union Cell { int *pointer; long bits; };
// CHECK: 'punned#0' stays on the device, as it uses an address as data
void punned(union Cell *cell, long *v) {
#pragma omp target map(to : cell[:1], cell->pointer[:1]) map(v[:1])
  v[0] = cell->bits;
}

int on_device(void) { return 2; }
#pragma omp declare variant(on_device) match(device = {kind(nohost)})
int anywhere(void) { return 1; }
// CHECK: 'variant#0' stays on the device, as that may have other code for it
void variant(int *v) {
#pragma omp target map(v[:1])
  v[0] = anywhere();
}

// CHECK: 'counts#0' stays on the device, as it writes outside the loop that its teams and threads share
// CHECK: 'counts#1' stays on the device, as an iteration passes on more than a plain reduction
// CHECK: 'counts#2' stays on the device, as an iteration passes on more than a plain reduction
// CHECK: 'counts#3' stays on the device, as an iteration passes on more than a plain reduction
// CHECK: 'counts#4' stays on the device, as the order of its atomic operations may show
// CHECK: 'counts#5' stays on the device, as an iteration passes on more than a plain reduction
void counts(int n, int *v) {
  int count = 0, seen[4] = {0};
#pragma omp target teams reduction(+ : count)
  count++;
#pragma omp LOOP map(v[:n]) firstprivate(count)
  for (int i = 0; i < n; i++) v[i] = count++;
#pragma omp LOOP map(v[:n]) firstprivate(seen)
  for (int i = 0; i < n; i++) v[i] = seen[i % 4]++;
#pragma omp LOOP reduction(+ : count)
  for (int i = 0; i < n; i++) count += count < 10;
#pragma omp LOOP map(v[:n], count)
  for (int i = 0; i < n; i++) {
#pragma omp atomic capture
    v[i] = count++;
  }
#pragma omp LOOP map(v[:n]) reduction(+ : count)
  for (int i = 0; i < n; i++) count = v[i] ? count + 1 : 0;
}

// CHECK: 'total#0' stays on the device, as it adds reals in another order there
// ROUNDS: 'total#0' runs on the host
float total(int n, float *v) {
  float sum = 0;
#pragma omp LOOP map(to : v[:n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += v[i];
  return sum;
}

// CHECK: 'later#0' stays on the device, as it is a task
// CHECK: 'later#1' stays on the device, as a `nowait` construct in its function may map the same data
void later(int *v) {
#pragma omp target map(v[:2]) nowait
  v[0] = 1;
#pragma omp target map(v[:2])
  v[1] = 1;
}

int table[1000];
// CHECK: 'unnamed#0' stays on the device, as part of an array that no `map` clause names may be there already
void unnamed(void) {
#pragma omp LOOP
  for (int i = 500; i < 600; i++) table[i] = i;
}

// CHECK: 'excluded#0' stays on the device, as its function is excluded
__attribute__((annotate("auspex-exclude"))) void excluded(int *v) {
#pragma omp target map(v[:1])
  v[0] = 1;
}
