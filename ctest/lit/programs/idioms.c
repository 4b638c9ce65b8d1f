// RUN: %{scratch}
// RUN: env MORE_MODELS=random2 %{any-model} %s -w -std=gnu17
// RUN: %{any-model} %s -w -std=gnu17 -Os -g -fPIC -fstack-protector-all -fexceptions
// RUN: %{any-model} %s -w -std=gnu17 -flto -Wl,--load-pass-plugin=%{plugin}
// RUN: %{any-model} %s -w -std=gnu17 -flto=thin -Wl,--load-pass-plugin=%{plugin}
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

static int sum_list(int count, va_list list) {
  int total = 0;
  while (count--) total += va_arg(list, int);
  return total;
}
static int sum(int count, ...) {
  va_list list;
  va_start(list, count);
  int total = sum_list(count, list);
  va_end(list);
  return total;
}
int ignores_rest(int first, ...) { return first; }

static jmp_buf landing;
static void leave(int code) { if (code > 1) longjmp(landing, code); }
static int attempt(int code) {
  volatile int steps = 0;
  if (setjmp(landing)) return -steps;
  steps++;
  leave(code);
  steps++;
  leave(code + 1);
  return steps;
}

// In a loop, these overflow the stack unless each call gives its memory back.
static int scratch(int size) { volatile char *bytes = __builtin_alloca(size); return bytes[0] = 1; }
static int array(int size) { volatile char bytes[size]; return bytes[0] = 1; }

struct matrix { long cells[8]; };
static struct matrix bumped(struct matrix copy) { copy.cells[0]++; return copy; }

static int counter(void) { static int calls; return ++calls; }
static void announce(int *value) { printf("cleanup %d\n", *value); }

static int is_odd(unsigned);
static int is_even(unsigned n) { if (!n) return 1; __attribute__((musttail)) return is_odd(n - 1); }
static int is_odd(unsigned n) { if (!n) return 0; __attribute__((musttail)) return is_even(n - 1); }

static int interpret(const char *code) {
  static void *steps[] = {&&stop, &&add};
  int total = 0;
  goto *steps[*code++];
add:
  total++;
  goto *steps[*code++];
stop:
  return total;
}

int tripled(int x) { return 3 * x; }
int aliased(int) __attribute__((alias("tripled")));
__attribute__((weak)) int replaceable(int x) { return tripled(x); }
static void *resolve(void) { return tripled; }
int resolved(int) __attribute__((ifunc("resolve")));
int renamed(int) __asm__("other name");
int renamed(int x) { return x + 9; }

// Called with too few and too many arguments, on a path that does not run.
int old_style();
void mismatched(void) { old_style(); old_style(1, 2, 3.0); ((void (*)(void))tripled)(); }
int old_style(a, b) int a, b; { return a - b; }

int main(int argc, char **argv) {
  __attribute__((cleanup(announce))) int total = 0;
  for (int i = 0; i < 10000; i++) total += scratch(4096 * argc) + array(4096 * argc);
  struct matrix original = {{argc}};
  long cells = bumped(bumped(original)).cells[0] + original.cells[0];
  counter();
  printf("%d %d %d\n", sum(2, argc, 4), sum(1, 7), ignores_rest(argc, 2.0));
  printf("%d %d %d\n", attempt(argc - 1), attempt(argc), attempt(argc + 1));
  printf("%ld %d %d %d\n", cells, counter(), is_even(1000001 * argc), interpret("\1\1"));
  printf("%d %d %d %d\n", aliased(argc), replaceable(2), resolved(3), renamed(argc));
  printf("%d\n", old_style(5, argc));
}
