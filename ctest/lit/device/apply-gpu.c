// REQUIRES: x86_64
//
// A GPU's IR differs from the host's, but the same source is still told from another.
//
// RUN: %{scratch}
// RUN: for gpu in --offload-arch=gfx90a '--offload-arch=sm_80 -Xarch_device --cuda-feature=+ptx70'; do \
// RUN:   %{never} AUSPEX_DEVICE=apply clang -O1 -fopenmp $gpu -foffload-lto -nogpulib -nogpuinc -fpass-plugin=%{plugin} \
// RUN:     -Rpass=auspex-device -Rpass-missed=auspex-device -fno-caret-diagnostics -c %s 2>&1 | FileCheck %s || exit; \
// RUN: done

#define LOOP target teams distribute parallel for

#if defined __AMDGCN__ || defined __NVPTX__
#define STEPS 3
#else
#define STEPS 4
#endif

static int twice(int value) { return 2 * value; }

// CHECK: 'same#0' runs on the host
// CHECK: 'same#1' runs on the host
long same(int n, int *v) {
  long sum = 0;
#pragma omp LOOP map(v[:n])
  for (int i = 0; i < n; i++)
    for (int step = 0; step < 5; step++) v[i] = twice(v[i]) + step;
#pragma omp LOOP map(to : v[:n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += v[i];
  return sum;
}

// CHECK: 'other#0' stays on the device, as that may have other code for it
// CHECK: 'other#1' stays on the device, as that may have other code for it
void other(int n, int *v) {
#pragma omp LOOP map(v[:n])
  for (int i = 0; i < n; i++) v[i] *= STEPS;
#pragma omp target map(v[:2])
  v[STEPS == 3] = 1;
}

// CHECK: 'fused#0' stays on the device, as that may round otherwise
void fused(int n, float a, float *v) {
#pragma omp LOOP map(v[:n])
  for (int i = 0; i < n; i++) v[i] = a * v[i] + a;
}
