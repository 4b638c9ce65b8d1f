// Makes the kernel that it is linked with a program for `auspex sweep`: calls it at growing sizes.
#include "catalog.h"

#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

// The sweep's recorder defines this. Without it, each size runs once.
__attribute__((weak)) int __auspex_region_wants_more(void);

// Returns the mean time of a call, over all the settings that the recorder tries.
static double run_until_recorded(Entry *entry, const Problem *problem) {
  double total_ns = 0;
  long calls = 0;
  do {
    total_ns += ns_per_call(entry, problem, 1);
    calls++;
  } while (__auspex_region_wants_more && __auspex_region_wants_more());
  return total_ns / calls;
}

int main(int argc, char **argv) {
  if (argc != 3 || !(atof(argv[2]) > 0))
    errx(2, "expected KERNEL MS: sizes grow until a call takes MS milliseconds");
  const Kernel *kernel = find_kernel(argv[1]);
  Entry *entry = find_entry(dlopen(NULL, RTLD_NOW), kernel);
  double limit_ns = atof(argv[2]) * 1e6, ns = 0;
  for (long n = next_size(kernel, 0); n && ns < limit_ns; n = next_size(kernel, n)) {
    Problem problem = kernel->problem(n);
    problem_allocate(&problem);
    ns = run_until_recorded(entry, &problem);
    problem_free(&problem);
  }
}
