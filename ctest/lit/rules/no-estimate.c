// LLVM's cost analysis gives up on a stack object of unknown size.
// RUN: %{always} %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

// CHECK-DAG: 'dynamic' not inlined into 'caller': stock decision kept (LLVM's cost analysis rejects the callee)
void dynamic(int size) { use(__builtin_alloca(size)); }

// CHECK-DAG: 'control' inlined into 'caller': chosen by model
void control(void) { WORK; }

void caller(int size) { dynamic(size); control(); }
