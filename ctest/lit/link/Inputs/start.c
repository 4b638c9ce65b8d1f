struct record;
extern int (*const handlers[6])(struct record *, int);
volatile int sink;

__attribute__((noinline)) int next(int value) { return sink += value; }
__attribute__((noinline)) void note(const char *text, int code, int value) { sink = *text + code * value; }

void _start(void) {
  for (;;)
    next(handlers[sink & 3](*(struct record *volatile *)&sink, sink) + handlers[4 + (sink & 1)](0, 1));
}
