// The model here would change any loop that it was asked about.
// DEFINE: %{run} = %{always} clang -O2 -fopenmp -fpass-plugin=%{plugin} -c %s
// RUN: %{run} %{remarks} -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %{run} %{remarks} -g -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %{run} -o %t.o && clang -O2 -fopenmp -c %s -o %t.stock.o && cmp %t.o %t.stock.o

#include <omp.h>
#include <stdlib.h>

#define EACH(body) for (int i = 0; i < n; i++) { body; }
int unknown(int);
int (*indirect)(int);
__attribute__((weak)) int replaceable(int x) { return x; }
static int thread_number(void) { return omp_get_thread_num(); }
_Thread_local int local;
int personal;
#pragma omp threadprivate(personal)

void clauses(int n, int *a) {
// CHECK-DAG: :[[#@LINE+1]]:1: remark: auspex openmp: left alone: it has a num_threads clause
#pragma omp parallel for num_threads(2)
  EACH(a[i] = i)
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it has a proc_bind clause
#pragma omp parallel for proc_bind(spread)
  EACH(a[i] = i)
// CHECK-DAG: :[[#@LINE+1]]:{{[0-9]+}}: remark: {{.*}} it has an if clause
#pragma omp parallel for if (n > 9)
  EACH(a[i] = i)
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it has an ordered clause
#pragma omp parallel for ordered
  EACH(_Pragma("omp ordered") a[0] = a[0] * 3 + i)
}

void sees_the_team(int n, int *a, volatile int *flag) {
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it calls omp_get_num_threads, which can see the team
#pragma omp parallel for
  EACH(a[i] = omp_get_num_threads())
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it calls omp_get_thread_num, which can see the team
#pragma omp parallel for
  EACH(a[i] = thread_number())
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it uses thread-local data
#pragma omp parallel for
  EACH(a[i] = local++)
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it uses thread-local data
#pragma omp parallel for
  EACH(a[i] = personal)
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it calls unknown, whose effects are unknown
#pragma omp parallel for
  EACH(a[i] = unknown(i))
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it calls replaceable, whose effects are unknown
#pragma omp parallel for
  EACH(a[i] = replaceable(i))
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it makes an indirect call
#pragma omp parallel for
  EACH(a[i] = indirect(i))
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it holds inline assembly
#pragma omp parallel for
  EACH(__asm__("" : "=r"(a[i])))
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} may talk through a volatile access
#pragma omp parallel for
  EACH(if (i) *flag = 1; else while (!*flag))
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} its threads may wait for each other
#pragma omp parallel for
  EACH(if (i) __atomic_store_n(a, 1, __ATOMIC_RELEASE); else for (;;) if (__atomic_load_n(a, __ATOMIC_ACQUIRE)) exit(0))
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} its threads may wait for each other
#pragma omp parallel for schedule(dynamic)
  EACH(if (i) __atomic_store_n(a, 1, __ATOMIC_RELEASE); else while (!__atomic_load_n(a, __ATOMIC_ACQUIRE)))
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} its threads may wait for each other
#pragma omp parallel for
  EACH(while (!__sync_bool_compare_and_swap(a, n - 1 - i, n - i)))
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} its threads may wait for each other
#pragma omp parallel for
  EACH(for (int is_set = 0; !is_set;) _Pragma("omp critical") is_set = a[0] |= i)
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} the address of a private variable is kept
#pragma omp parallel for
  EACH(int mine; a[i] = (long)&mine)
}

int carries_state(int n, int *a, double *x) {
  int seed = 1, sum = 0, table[4] = {0};
  double real = 0;
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} keeps a value from one iteration to the next
#pragma omp parallel for firstprivate(seed)
  EACH(a[i] = seed = seed * 5 + 1)
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} keeps a value from one iteration to the next
#pragma omp parallel for firstprivate(seed)
  EACH(if (a[i]) seed = a[i]; a[i] = seed)
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} keeps a value from one iteration to the next
#pragma omp parallel for firstprivate(seed) lastprivate(seed)
  EACH(seed += a[i])
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} a private array may keep values
#pragma omp parallel for firstprivate(table)
  EACH(a[i] = table[i % 4]++)
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} is not only accumulated
#pragma omp parallel for reduction(+ : sum)
  EACH(a[i] = sum += i)
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} is not only accumulated
#pragma omp parallel for reduction(+ : sum)
  EACH(sum = 2 * sum + a[i])
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} is not only accumulated
#pragma omp parallel for reduction(+ : sum)
  EACH(if (sum < 9) sum += a[i])
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} is not only accumulated
#pragma omp parallel for reduction(+ : sum)
  EACH(sum |= a[i])
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} a private variable's value is used after the loop
#pragma omp parallel for reduction(+ : sum)
  EACH(sum = a[i])
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} a new order would round differently
#pragma omp parallel for reduction(+ : real)
  EACH(real += x[i])
  return seed + sum + real;
}

#pragma omp declare reduction(reversed : int : omp_out = omp_in - omp_out)
int mixes_reductions(int n, int *a) {
  int sum = 0, other = 0;
  _Float16 half = 0;
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} is not only accumulated
#pragma omp parallel for reduction(+ : sum, other)
  EACH(int next = sum + a[i]; sum = other; other = next)
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} is not only accumulated
#pragma omp parallel for reduction(+ : sum, other)
  EACH(other = sum; sum += a[i])
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} is not only accumulated
#pragma omp parallel for reduction(reversed : sum)
  EACH(sum += a[i])
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} is not only accumulated
#pragma omp parallel reduction(+ : sum, other)
  {
#pragma omp for
    EACH(sum += a[i])
#pragma omp for
    EACH(other = sum + a[i])
  }
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} a new order would round differently
#pragma omp parallel for reduction(+ : half)
  EACH(half += (_Float16)a[i])
  return sum + other + half;
}

int beside_the_loop(int n, int *a, int *b) {
  int threads = 0;
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it has no worksharing loop
#pragma omp parallel
  a[0] = 1;
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} work outside the worksharing loop
#pragma omp parallel
  {
#pragma omp atomic
    b[0]++;
#pragma omp for
    EACH(a[i] = i)
  }
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} left alone
#pragma omp parallel reduction(+ : threads)
  {
    threads++;
#pragma omp for
    EACH(threads += a[i])
  }
  return threads;
}

void differs_by_thread(int n, int *a, double *x) {
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} is set by one thread, and used by all
#pragma omp parallel
  {
    int is_first = 0;
#pragma omp master
    is_first = 1;
#pragma omp for
    EACH(a[i] = is_first)
  }
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} is set by one thread, and used by all
#pragma omp parallel
  for (int step = 0, turns = 0; step < n; step++) {
#pragma omp single
    turns += a[0];
#pragma omp master
    a[1] = turns;
#pragma omp for
    EACH(x[i] = step)
  }
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} a private array may keep values
#pragma omp parallel
  {
    int kept[64];
#pragma omp for schedule(static)
    EACH(kept[i % 64] = i)
#pragma omp for schedule(static)
    EACH(a[i] = kept[i % 64])
  }
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} a private array may keep values
#pragma omp parallel
  for (int step = 0, kept[64]; step < 9; step++) {
#pragma omp for schedule(static)
    EACH(if (step) a[i] += kept[i % 64]; else kept[i % 64] = i)
  }
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} keeps a value from one iteration to the next
#pragma omp parallel
  {
    int kept;
#pragma omp for schedule(static, 1)
    EACH(if (i < a[n]) kept = 0; a[i] = kept += i * i)
  }
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} is not only accumulated
#pragma omp parallel
  {
    int mine = 0;
#pragma omp for
    EACH(mine += a[i])
#pragma omp master
#pragma omp atomic
    a[n] += mine;
  }
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} work outside the worksharing loops
#pragma omp parallel
  {
    int mine = 0, before;
#pragma omp for
    EACH(mine += a[i])
#pragma omp critical
    before = a[n], a[n] += mine;
#pragma omp for
    EACH(x[i] = before)
  }
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} a new order would round differently
#pragma omp parallel
  {
    double mine = 0;
#pragma omp for
    EACH(mine += x[i])
#pragma omp atomic
    x[n] += mine;
  }
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} a private variable's value is used after the loop
#pragma omp parallel
  {
    int mine = 0, *last = a;
#pragma omp for
    EACH(mine += i; last = &a[i])
#pragma omp atomic
    *last += mine;
  }
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it picks a thread by its number
#pragma omp parallel
  {
#pragma omp for
    EACH(a[i] = i)
#pragma omp masked filter(1)
    a[0] = 1;
  }
}

void constructs(int n, int *a) {
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it holds tasks
#pragma omp parallel for
  EACH(_Pragma("omp task") a[i] = i)
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it can be cancelled
#pragma omp parallel for
  EACH(if (a[i]) { _Pragma("omp cancel for") })
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it holds sections
#pragma omp parallel sections
  {
    a[0] = 1;
#pragma omp section
    a[1] = 2;
  }
}

static void count_own(int n, int *a) {
  int mine = 0;
#pragma omp for
  EACH(a[i] = mine += i)
}

void never_returns(int n, int *a) {
// CHECK-DAG: :[[#@LINE+1]]:1: remark: {{.*}} it ends only with the program
#pragma omp parallel
  for (;;) {
    count_own(n, a);
    if (a[n - 1]) exit(a[n - 1]);
  }
}
