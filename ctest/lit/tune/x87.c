// The x87 registers are a stack. Even under `ipra`, a caller keeps nothing on it across a call.
// REQUIRES: x86_64
// RUN: %{scratch}
// RUN: clang -Oz %s -o stock && ./stock >stock.out
// RUN: %{only} ipra,share-fragments %{cc} %{remarks} %s -o ours 2>&1 | grep 'the module gets ipra'
// RUN: ./ours | diff stock.out -

int printf(const char *, ...);

__attribute__((noinline)) static long double mean(const long double *values, int count) {
  long double low = values[0], high = values[0], sum = 0, squares = 0;
  while (count--) {
    low = low * 0.5L + values[count], high -= values[count] / 3;
    sum += low, squares += high * high;
  }
  return (low + high + sum) / squares;
}

int main(int argc, char **argv) {
  long double values[] = {1.5L, argc, 9.25L}, a = argc, b = a / 3, c = a / 7, d = a / 9, e = a / 11;
  for (int turn = 0; turn < argc + 3; turn++)
    a += mean(values, argc + 2), b += a, c *= b, d -= c, e += d, values[1] = a;
  printf("%Lg %Lg %Lg %Lg %Lg\n", a, b, c, d, e);
}
