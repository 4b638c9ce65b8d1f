// Advice says which callees' work it could not count.
//
// RUN: %{scratch}
// RUN: env AUSPEX_ADVICE=. clang -O2 -fopenmp -fpass-plugin=%{plugin} -Rpass=auspex-device -fno-caret-diagnostics \
// RUN:   -c %s 2>&1 | FileCheck %s --implicit-check-not 'is seen'
// RUN: grep -q '"_Z6settlef"' unseen.cpp.device.json

#include <assert.h>
#include <math.h>

float settle(float x);
static float twice(float x) { return settle(settle(x)); }

// CHECK: 'run#0': {{.*}}; it may do far more work, as no body is seen for 'settle(float)'{{ }}
// CHECK: 'run#1': {{.*}} no body is seen for a function called through a pointer
// CHECK: 'run#2':
extern "C" void run(int n, float *v, float (*step)(float)) {
#pragma omp target teams distribute parallel for map(v[:n])
  for (int i = 0; i < n; i++) v[i] = twice(v[i]);
#pragma omp target teams distribute parallel for map(v[:n])
  for (int i = 0; i < n; i++) v[i] = step(v[i]);
#pragma omp target teams distribute parallel for map(v[:n])
  for (int i = 0; i < n; i++) assert(v[i] > 0), v[i] = logf(v[i]);
}
