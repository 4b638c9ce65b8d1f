// Stock inlines both calls to `small` and neither call to `large`.
volatile int sink;
int small(int x) { return x + 1; }
int large(int x) {
  sink = x; sink = x * 3; sink = x * 5; sink = x * 7; sink = x * 9; sink = x * 11;
  return sink;
}
int first(int x) { return small(x) * large(x); }
int second(int x) { return large(x) - large(x + 2) + small(x); }
int main(int argc, char **argv) { return first(argc) + second(argc) != 2; }
