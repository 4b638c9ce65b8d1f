// The folder build-depends has the many forms of this rule.
// RUN: %{never} %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

// CHECK-DAG: 'emit' inlined into 'caller': stock decision kept (the build may depend on it)
static void emit(int x) { __asm__ volatile("" ::"i"(x)); }

// CHECK-DAG: 'twice' inlined into 'caller': stock decision kept (the build may depend on it)
int twice(int x) { return 2 * x; }

// CHECK-DAG: 'control' not inlined into 'caller': chosen by model
void control(void) { sink = 1; }

void caller(void) { emit(1); emit(twice(2)); control(); }
