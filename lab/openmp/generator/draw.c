#include "draw.h"

#include "../../common/patterns.h"

enum { SEED = 1 };

int draw(int bound) {
  static long position;
  return below(position++, bound, hash(SEED));
}
