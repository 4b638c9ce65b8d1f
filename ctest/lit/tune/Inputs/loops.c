struct item { int key, weight, spare; };
void use(long, long);
int next(int);

#define FUNCTION(name)                                                                             \
  long name(struct item *items, int count, int mode) {                                             \
    long sum = 0;                                                                                  \
    for (int index = 0; index < count; index++) {                                                  \
      if (items[index].key > 3 && mode < 70)                                                       \
        use(items[index + 1].weight, 0x12345678abc);                                               \
      switch (next(mode)) {                                                                        \
      case 0: sum += next(1); break;                                                               \
      case 1: sum ^= next(4); break;                                                               \
      case 2: use(sum, 3); break;                                                                  \
      case 3: sum *= 7; break;                                                                     \
      case 4: return next(sum);                                                                    \
      }                                                                                            \
    }                                                                                              \
    return sum;                                                                                    \
  }
FUNCTION(first)
FUNCTION(second)
FUNCTION(third)
