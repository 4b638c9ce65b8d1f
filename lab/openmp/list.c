// Prints each OpenMP kernel's name, kind and split.
#include "catalog.h"

#include <stdio.h>

int main(void) {
  puts("kernel,kind,split");
  for (const Kernel *k = KERNELS; k->name; k++)
    printf("%s,%s,%s\n", k->name, k->kind, kernel_split(k));
}
