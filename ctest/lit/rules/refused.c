// What LLVM refuses stays a call, whatever the model wants.
// RUN: %{always} %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

#include <setjmp.h>
#include <stdarg.h>

// CHECK-DAG: 'replaceable' not inlined into 'caller': refused (interposable)
__attribute__((weak)) void replaceable(void) { sink = 1; }

// CHECK-DAG: 'forbidden' not inlined into 'caller': refused (noinline function attribute)
__attribute__((noinline)) void forbidden(void) { sink = 1; }

// CHECK-DAG: 'variadic' not inlined into 'caller': refused (contains VarArgs initialized with va_start)
void variadic(int count, ...) { va_list list; va_start(list, count); use(&list); va_end(list); }

// CHECK-DAG: 'jumps' not inlined into 'caller': refused (exposes returns-twice attribute)
jmp_buf landing;
void jumps(void) { if (!setjmp(landing)) use(landing); }

// CHECK-DAG: 'threaded' not inlined into 'caller': refused ({{contains indirect branches|blockaddress used}}
void threaded(void) {
  static void *labels[] = {&&one, &&two};
  goto *labels[sink];
one: sink = 1;
two: sink = 2;
}

// CHECK-DAG: 'no_builtins' not inlined into 'caller': refused (conflicting attributes)
__attribute__((no_builtin("memcpy"))) void no_builtins(void) { sink = 1; }

// CHECK-DAG: 'control' inlined into 'caller': chosen by model
void control(void) { WORK; }

void caller(void) { replaceable(); forbidden(); variadic(1, 2); jumps(); threaded(); no_builtins(); control(); }
