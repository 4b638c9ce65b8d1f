// The kernel's counters, played by pipes: each reading is 1000 cycles and 3000 instructions on.
// RUN: %{scratch}
// RUN: env AUSPEX_RECORD=runs clang -O2 -fopenmp -fpass-plugin=%{plugin} %s -o app \
// RUN:   -Wl,--wrap=syscall,--wrap=ioctl
// RUN: ./app && %{columns} runs cycles instructions cache_misses remote_reads | FileCheck %s
// CHECK: cycles=2000 instructions=6000 cache_misses= remote_reads={{$}}

// RUN: env AUSPEX_RECORD=refused REFUSE=1 ./app 2>&1 | count 0
// RUN: %{columns} refused calls cycles instructions | FileCheck %s --check-prefix=REFUSED
// REFUSED: calls=1 cycles= instructions={{$}}

#include <linux/perf_event.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

long __wrap_syscall(long number, struct perf_event_attr *event) {
  int ends[2];
  if (getenv("REFUSE") || event->type != PERF_TYPE_HARDWARE ||
      event->config == PERF_COUNT_HW_CACHE_MISSES || pipe(ends))
    return -1;
  for (uint64_t reading = 0; reading < 2; reading++) {
    uint64_t group[7] = {2, 50, 50, 7 + 1000 * reading, 9 + 3000 * reading};
    if (write(ends[1], group, sizeof group) < 0)
      return -1;
  }
  return ends[0];
}

int __wrap_ioctl(int file, unsigned long request, uint64_t *id) {
  *id = file;
  return 0;
}

int main(void) {
#pragma omp parallel
  getpid();
}
