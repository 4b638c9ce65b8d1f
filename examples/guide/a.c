// Prints the product and the sum of two numbers.
#include <stdio.h>
#include <stdlib.h>

long product(long first, long second);
long sum(long first, long second);

static long parse(const char *text) {
  char *end;
  long number = strtol(text, &end, 10);
  if (end == text || *end) {
    fprintf(stderr, "'%s' is not a number\n", text);
    exit(1);
  }
  return number;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  long first = parse(argv[1]), second = parse(argv[2]);
  printf("%ld %ld\n", product(first, second), sum(first, second));
}
