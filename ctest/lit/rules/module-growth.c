// A hundred copies of eighty instructions would be far past the cap.
// RUN: %{always} AUSPEX_POLICIES=inline %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

// RUN: llvm-size %t.o | awk 'NR == 2 { exit $1 > 30000 }'

#define TEN_TIMES(x) x; x; x; x; x; x; x; x; x; x
void callee(void) { TEN_TIMES(WORK); }

// CHECK: 'callee' inlined into 'caller': chosen by model
// CHECK: 'callee' not inlined into 'caller': stock decision kept (the module has reached its growth cap)
// CHECK-NOT: chosen by model
void caller(void) { TEN_TIMES(TEN_TIMES(callee())); }
