// Writes seeded random loops into a folder, and prints their catalog entries.
// Changing the seed or any draw changes the kernels, and the measured rows no longer describe them.
#include "arithmetic.h"
#include "draw.h"
#include "families.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

enum { KERNELS = 300, HELD_OUT = 30 };

static void print_named(FILE *file, const char *template, const char *name) {
  for (const char *c = template; *c; c++)
    *c == '@' ? fputs(name, file) : fputc(*c, file);
}

// No two kernels share a text, so none that is held out is also trained on.
static const char *write_new_kernel(void) {
  static const char *texts[KERNELS];
  static int count;
  for (;;) {
    Element element = random_element();
    begin_kernel(element, ONE_OF("int", "int", "long", "size_t"));
    const char *family = write_random_family();
    texts[count] = kernel_text();
    int first = 0;
    while (strcmp(texts[first], texts[count]))
      first++;
    if (first == count) {
      count++;
      return family;
    }
  }
}

int main(int argc, char **argv) {
  if (argc != 2)
    errx(2, "expected a folder to write to");
  printf("#define FIRST_HELD_OUT_GENERATED \"gen_%03d\"\n", KERNELS - HELD_OUT);
  for (int k = 0; k < KERNELS; k++) {
    const char *name = text("gen_%03d", k), *path = text("%s/%s.c", argv[1], name);
    const char *family = write_new_kernel();
    FILE *file = fopen(path, "w");
    if (!file)
      err(1, "%s", path);
    print_named(file, kernel_text(), name);
    if (fclose(file))
      err(1, "%s", path);
    print_named(stdout, catalog_entry(family), name);
  }
}
