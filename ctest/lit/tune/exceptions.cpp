// An exception from a call that a fragment makes reaches its handler, and runs each destructor.
// REQUIRES: x86_64
// RUN: %{scratch}
// RUN: clang++ -Oz %s -o stock && ./stock >stock.out
// RUN: for flags in "" -ffunction-sections "-ffunction-sections -fno-asynchronous-unwind-tables -fPIC -fno-plt"; do \
// RUN:   %{only} share-fragments,ipra %{cxx} $flags %s -o ours && \
// RUN:   llvm-objdump -d ours | sed -n '/<auspex.fragment.*>:/,$p' | grep 'jmp.*limit' && \
// RUN:   ./ours | diff stock.out - || exit; \
// RUN: done

extern "C" int printf(const char *, ...);
volatile long sink;
struct Lock {
  ~Lock() { printf("unlocked %ld\n", sink); }
};

__attribute__((noinline)) void limit(long value, long low, long high, long step) {
  if (value < low || value > high || value % step)
    throw value;
}

// The first call is outside every `try`, in a function that has a table of call sites.
#define WORKER(n)                                                                                  \
  void worker##n(long value) {                                                                     \
    if (value < 0)                                                                                 \
      printf("below %d\n", n);                                                                     \
    limit(value, 70000, 90000, 1000);                                                              \
    Lock lock;                                                                                     \
    sink = n;                                                                                      \
    limit(value + n * 1000, 70000, 90000, 1000);                                                   \
    sink = -n;                                                                                     \
  }
WORKER(1) WORKER(2) WORKER(3) WORKER(4) WORKER(5) WORKER(6) WORKER(7)

int main() {
  for (auto *work : (void (*[])(long)){worker1, worker2, worker3, worker4, worker5, worker6, worker7})
    for (long value : (long[]){1, 86000})
      try {
        work(value);
      } catch (long thrown) {
        printf("caught %ld\n", thrown);
      }
}
