/* With main.c, the program that `auspex doctor` builds. */

static int digit_sum(int number) {
  int sum = 0;
  for (; number > 0; number /= 10) sum += number % 10;
  return sum;
}

int digit_sums(int first, int second) { return digit_sum(first) * digit_sum(second); }
