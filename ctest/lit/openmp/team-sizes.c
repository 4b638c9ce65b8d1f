// With a large machine's file, the embedded model leaves cores idle where they would only wait.
// RUN: sed 's/"cores": 32/"cores": 128/; s/"fork_ns": 3000/"fork_ns": 7000/' %S/Inputs/machine.json > %t.json
// RUN: env AUSPEX_MACHINE=%t.json clang -O2 -fopenmp -fpass-plugin=%{plugin} %{remarks} -c %s -o /dev/null 2>&1 \
// RUN:   | FileCheck %s

void stream(long n, double *a) {
// CHECK: :[[#@LINE+1]]:1: remark: auspex openmp: {{.*}}serial{{.*}}num_threads({{.*}}the default; otherwise: num_threads(
#pragma omp parallel for
  for (long i = 0; i < n; i++) a[i] *= 3;
}

void arithmetic(long n, double *a) {
// CHECK: :[[#@LINE+1]]:1: remark: auspex openmp: {{.*}}num_threads({{.*}}otherwise: the default
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double x = a[i];
    for (int k = 0; k < 100; k++) x = x * x / 2 + 0.25;
    a[i] = x;
  }
}
