// REQUIRES: x86_64
//
// Data that is on the device is not copied, so even a cheap loop belongs there.
//
// RUN: %{scratch}
// RUN: env AUSPEX_ADVICE=. clang -O2 %{offload} --offload-host-only -fpass-plugin=%{plugin} -Rpass=auspex-device \
// RUN:   -fno-caret-diagnostics -c %s 2>&1 | FileCheck %s --implicit-check-not already
// RUN: grep -q '"kept": 100' kept.c.device.json

#define LOOP target teams distribute parallel for

// CHECK: 'around#0': {{.*GPU (at every size|from there|from [0-9]+ bytes)}} (work-groups{{.*}}; 100% of its data is already on the device
// CHECK: 'around#1': {{.*}}; 33% of its data is already on the device
// CHECK: 'around#2': no crossover: CPU at every size
// CHECK: 'around#3': no crossover: CPU at every size
void around(int n, float *x, float *y) {
#pragma omp target data map(to : x[:n])
  {
#pragma omp target data map(tofrom : y[:n])
    for (int step = 0; step < 100; step++) {
#pragma omp LOOP map(to : x[:n]) map(tofrom : y[:n])
      for (int i = 0; i < n; i++) y[i] += x[i];
    }
#pragma omp LOOP map(to : x[:n]) map(tofrom : y[:n])
    for (int i = 0; i < n; i++) y[i] += x[i];
#pragma omp LOOP map(always, tofrom : x[:n])
    for (int i = 0; i < n; i++) x[i] *= 2;
  }
#pragma omp LOOP map(tofrom : x[:n])
  for (int i = 0; i < n; i++) x[i] *= 2;
}

struct Grid { int size; float *cells; };

static void enter(struct Grid *grid) {
#pragma omp target enter data map(to : grid->cells[:grid->size])
}

// CHECK: 'inside#0': {{.*}}; 100% of its data is already on the device
static void inside(int n, float *v) {
#pragma omp LOOP map(tofrom : v[:n])
  for (int i = 0; i < n; i++) v[i] *= 2;
}

// CHECK: 'either#0': no crossover: CPU at every size
static void either(int n, float *v) {
#pragma omp LOOP map(tofrom : v[:n])
  for (int i = 0; i < n; i++) v[i] *= 2;
}

void solve(struct Grid *grid) {
  enter(grid);
  inside(grid->size, grid->cells);
  either(grid->size, grid->cells);
#pragma omp target exit data map(from : grid->cells[:grid->size])
  either(grid->size, grid->cells);
}

float table[1 << 20];
#pragma omp declare target(table)

// CHECK-COUNT-4: 'unmapped#{{.}}': {{.*}}; 100% of its data is already on the device
void unmapped(int n, float *v) {
#pragma omp LOOP
  for (int i = 0; i < n; i++) v[i] *= 2;
#pragma omp LOOP is_device_ptr(v)
  for (int i = 0; i < n; i++) v[i] *= 2;
#pragma omp LOOP map(present, tofrom : v[:n])
  for (int i = 0; i < n; i++) v[i] *= 2;
#pragma omp LOOP map(tofrom : table)
  for (int i = 0; i < n; i++) table[i] *= 2;
}
