#include "catalog.h"

#include "../common/timing.h"

#include <dlfcn.h>
#include <err.h>
#include <string.h>

static const long MAX_BYTES = 256L << 20;
static const double GROWTH = 3;

#define KERNEL(name, kind, order, trips, ...)                                                      \
  static Problem name##_problem(long n) { return (Problem){{trips}, {__VA_ARGS__}}; }
#include "catalog.def"
#undef KERNEL

const Kernel KERNELS[] = {
#define KERNEL(name, kind, order, ...) {#name, #kind, order, name##_problem},
#include "catalog.def"
    {0}};

const Kernel *find_kernel(const char *name) {
  for (const Kernel *k = KERNELS; k->name; k++)
    if (!strcmp(k->name, name))
      return k;
  errx(2, "no kernel is named %s", name);
}

Entry *find_entry(void *library, const Kernel *kernel) {
  Entry *entry = library ? (Entry *)dlsym(library, kernel->name) : NULL;
  if (!entry)
    errx(1, "%s", dlerror());
  return entry;
}

static uint32_t crc32(const char *text) {
  uint32_t crc = ~0u;
  for (; *text; text++) {
    crc ^= (uint8_t)*text;
    for (int bit = 0; bit < 8; bit++)
      crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

const char *kernel_split(const Kernel *kernel) {
  if (!strcmp(kernel->kind, "target"))
    return "target";
  bool is_generated = !strncmp(kernel->name, "gen_", 4);
  bool is_held_out = is_generated ? strcmp(kernel->name, FIRST_HELD_OUT_GENERATED) >= 0
                                  : crc32(kernel->name) % 3 == 0;
  return is_held_out ? "held-out" : "train";
}

long next_size(const Kernel *kernel, long n) {
  // The least at which every stencil has an interior.
  static const double FIRST_SIZE[] = {[1] = 4, [2] = 5, [3] = 4};
  if (kernel->order == 0)
    return n == 0;
  long next = 0;
  for (int step = 0; next <= n; step++)
    next = ladder_size(kernel->name, FIRST_SIZE[kernel->order], GROWTH, kernel->order, step);
  Problem problem = kernel->problem(next);
  return problem_bytes(&problem) <= MAX_BYTES ? next : 0;
}

double ns_per_call(Entry *entry, const Problem *problem, long calls) {
  long w[MAX_ARGUMENTS];
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    const Argument *a = &problem->arguments[i];
    w[i] = is_buffer(a) ? (long)a->data : a->count;
  }
  double start = now_ns();
  for (long i = 0; i < calls; i++)
    entry(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
  return (now_ns() - start) / calls;
}
