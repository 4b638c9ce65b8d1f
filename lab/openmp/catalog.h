// The OpenMP kernels: their names, their inputs at each size, and how to call them.
#pragma once

#include "../common/problem.h"

typedef struct {
  const char *name, *kind;
  int order;
  Problem (*problem)(long n);
} Kernel;

// Kernels take only integers and pointers, which x86-64 and AArch64 pass alike, so one type calls all.
typedef void Entry(long, long, long, long, long, long, long, long);

// Ends with a null name.
extern const Kernel KERNELS[];

// These two exit with a message if there is none.
const Kernel *find_kernel(const char *name);
Entry *find_entry(void *library, const Kernel *kernel);

// "train", "held-out" or "target".
const char *kernel_split(const Kernel *kernel);

// The size after `n`, or the first one after 0, with about three times the work. 0 if there is no
// other size, or if its arrays would be too large.
long next_size(const Kernel *kernel, long n);

double ns_per_call(Entry *entry, const Problem *problem, long calls);
