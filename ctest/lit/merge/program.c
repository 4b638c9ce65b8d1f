// Each transform, in a program that checks addresses and loops through tail calls.
// RUN: %{scratch}
// RUN: %{same-output} clang %s | FileCheck %s
// RUN: %{same-output} clang %s -g -fno-pie -no-pie -fstack-protector-strong | FileCheck %s

// CHECK-DAG: narrowed table 'squares' from 4 to 1 bytes
// CHECK-DAG: narrowed table 'grid' from 8 to 2 bytes
// CHECK-DAG: merged identical functions 'hash_one', 'hash_two'
// CHECK-DAG: merged similar functions 'walk_left', 'walk_right'
// CHECK-DAG: merged similar functions 'ping', 'pong'
// CHECK-DAG: outlined {{.*}} into 'report.outlined.

#include <stdio.h>
#define KEEP __attribute__((noinline))

static const int squares[32] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225};
static const long long grid[3][4] = {{-32768, 2, -3, 4}, {5, -600, 7, 8}, {9, 10, -11, 32767}};

#define HASH(name)                                                                                 \
  KEEP unsigned name(const char *text) {                                                           \
    unsigned hash = 5381;                                                                          \
    while (*text)                                                                                  \
      hash = hash * 33 ^ *text++;                                                                  \
    return hash;                                                                                   \
  }
HASH(hash_one)
HASH(hash_two)

struct node {
  int value;
  struct node *left, *right;
};

#define WALK(name, side, label)                                                                    \
  KEEP int name(struct node *node) {                                                               \
    if (!node)                                                                                     \
      return 0;                                                                                    \
    printf(label " %d\n", node->value);                                                            \
    int below = name(node->side);                                                                  \
    printf("%d %d %d\n", node->value, below, below ^ node->value);                                 \
    return below * 3 + node->value / (below | 1);                                                  \
  }
WALK(walk_left, left, "left")
WALK(walk_right, right, "right")

long ping(long, long), pong(long, long);
#define BOUNCE(name, other, step)                                                                  \
  KEEP long name(long turns, long sum) {                                                           \
    if (turns % 10000000 == 1)                                                                     \
      printf("%ld %ld %ld\n", turns, sum, sum / turns), printf("%ld\n", sum % turns);              \
    if (turns == 0)                                                                                \
      return sum;                                                                                  \
    return other(turns - 1, (sum ^ turns >> 3) + step);                                            \
  }
BOUNCE(ping, pong, 3)
BOUNCE(pong, ping, 5)

struct account {
  long in, out, fees;
  char note[8];
};

KEEP void fill(char *buffer, int size, long number) { snprintf(buffer, size, "%ld", number); }

#define LINE(field, label)                                                                         \
  {                                                                                                \
    char buffer[24];                                                                               \
    fill(buffer, sizeof buffer, account->field);                                                   \
    total += printf("%s %s %s %d %d\n", label, buffer, account->note, 1000, 2000);                 \
  }
KEEP int report(struct account *account) {
  int total = 0;
  LINE(in, "in") LINE(out, "out") LINE(fees, "fees") LINE(in, "again") LINE(fees, "last")
  LINE(out, "more") LINE(in, "most")
  return total;
}

int main(int count, char **arguments) {
  for (int index = count - 1; index < 32; index += count)
    printf("%d %lld\n", squares[index], grid[index % 3][index % 4]);
  unsigned (*volatile one)(const char *) = hash_one, (*volatile two)(const char *) = hash_two;
  printf("%d %u %u\n", one == two, one("first"), hash_two("second"));
  struct node leaf = {7}, twig = {5, 0, &leaf}, root = {count, &leaf, &twig};
  printf("%d %d\n", walk_left(&root), walk_right(&root));
  printf("%ld\n", ping(20000000, count));
  printf("%d\n", report(&(struct account){10, -20, 30, "note"}));
}
