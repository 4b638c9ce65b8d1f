// Makes a module too large to be tried as a matter of course.
volatile int padding_sink;
#define PADDING_TEN_TIMES(x) x; x; x; x; x; x; x; x; x; x
void padding(void) { PADDING_TEN_TIMES(PADDING_TEN_TIMES(PADDING_TEN_TIMES(padding_sink = 1))); }
