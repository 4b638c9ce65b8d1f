// The kernel being written: its C text and its catalog entry. In both, `@` stands for its name.
#pragma once

#include <stdbool.h>

#define PRINTF(position) __attribute__((format(printf, position, position + 1)))

typedef struct {
  const char *c_type, *catalog_type;
  const char *suffix; // of literals and libm functions
  bool is_real;
} Element;

typedef struct {
  Element element;
  const char *index; // the type of sizes and loop counters
  const char *trips; // of the parallel loop
  int order;         // work grows as n to this power; 0 if nothing depends on n

  const char *helpers, *parameters, *arguments, *body;
  int depth;
} Source;

extern Source kernel;

// The result is never freed, since the generator runs for a moment.
PRINTF(1) const char *text(const char *format, ...);

void begin_kernel(Element element, const char *index);
const char *kernel_text(void);
const char *catalog_entry(const char *kind);

void parameter(const char *declaration, const char *catalog_argument);
void size_parameter(const char *name, const char *value);
// `role` is IN, OUT or INOUT.
void array(const char *role, const char *name, const char *count);
void index_array(const char *name, const char *count, const char *pattern, const char *bound);
// `level`: n integers up to `most`, at random if `profile` is null.
void level_array(const char *profile, int most);

PRINTF(1) void line(const char *format, ...);
PRINTF(1) void open_block(const char *format, ...);
void open_loop(const char *counter, const char *first, const char *end);
void close_block(void);
void close_all_blocks(void);
