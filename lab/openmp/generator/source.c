#define _GNU_SOURCE
#include "source.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

Source kernel;

#define FORMAT_INTO(result, format)                                                                \
  char *result;                                                                                    \
  va_list values;                                                                                  \
  va_start(values, format);                                                                        \
  if (vasprintf(&result, format, values) < 0)                                                      \
    errx(1, "out of memory");                                                                      \
  va_end(values)

const char *text(const char *format, ...) {
  FORMAT_INTO(result, format);
  return result;
}

void begin_kernel(Element element, const char *index) {
  kernel = (Source){element, index, "n", 1, "", "", "", "", 1};
}

const char *kernel_text(void) {
  return text("#include <math.h>\n#include <stddef.h>\n\n%svoid @(%s) {\n%s}\n", kernel.helpers,
              kernel.parameters, kernel.body);
}

const char *catalog_entry(const char *kind) {
  return text("KERNEL(@, %s, %d, %s%s)\n", kind, kernel.order, kernel.trips, kernel.arguments);
}

void parameter(const char *declaration, const char *catalog_argument) {
  kernel.parameters = text("%s%s%s", kernel.parameters, *kernel.parameters ? ", " : "", declaration);
  kernel.arguments = text("%s, %s", kernel.arguments, catalog_argument);
}

void size_parameter(const char *name, const char *value) {
  parameter(text("%s %s", kernel.index, name), text("INT(%s)", value));
}

void array(const char *role, const char *name, const char *count) {
  parameter(text("%s%s *%s", strcmp(role, "IN") ? "" : "const ", kernel.element.c_type, name),
            text("%s(%s, %s)", role, kernel.element.catalog_type, count));
}

void index_array(const char *name, const char *count, const char *pattern, const char *bound) {
  parameter(text("const int *%s", name), text("IN(I32, %s, %s, %s)", count, pattern, bound));
}

void level_array(const char *profile, int most) {
  parameter("const int *level", profile ? text("IN(I32, n, NULL, %d, %s)", most, profile)
                                        : text("IN(I32, n, below, %d)", most));
}

void line(const char *format, ...) {
  FORMAT_INTO(statement, format);
  int indent = *statement == '#' ? 0 : 2 * kernel.depth;
  kernel.body = text("%s%*s%s\n", kernel.body, indent, "", statement);
}

void open_block(const char *format, ...) {
  FORMAT_INTO(head, format);
  line("%s%s{", head, *head ? " " : "");
  kernel.depth++;
}

void open_loop(const char *counter, const char *first, const char *end) {
  open_block("for (%s %s = %s; %s < %s; %s++)", kernel.index, counter, first, counter, end, counter);
}

void close_block(void) {
  kernel.depth--;
  line("}");
}

void close_all_blocks(void) {
  while (kernel.depth > 1)
    close_block();
}
