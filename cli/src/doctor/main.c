/* With sum.c, the program that `auspex doctor` builds. It succeeds if it computes rightly. */
#include <stdlib.h>

int digit_sums(int first, int second);

int main(void) {
  volatile int first = 123, second = 45;
  return digit_sums(first, second) == 54 ? EXIT_SUCCESS : EXIT_FAILURE;
}
