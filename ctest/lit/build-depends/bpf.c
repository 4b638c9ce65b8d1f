// BPF has no way to pass a sixth argument, so the call must go.
// RUN: not clang -Oz -fno-inline --target=bpf -c %s -o %t.o 2>/dev/null
// RUN: %{never} %{cc} %{remarks} --target=bpf -c %s -o %t.o 2>&1 | FileCheck %s

// CHECK: 'sum' inlined into 'probe': stock decision kept (the build may depend on it)
static int sum(int a, int b, int c, int d, int e, int f) { return a + b + c + d + e + f; }
int probe(int *p) { return sum(p[0], p[1], p[2], p[3], p[4], p[5]); }
