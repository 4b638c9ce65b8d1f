// Inlining across target features can change how vectors are passed.
// RUN: %{always} %{cc} %{remarks} -I %{inputs} --target=x86_64-linux-gnu -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

void plain(void) { WORK; }
__attribute__((target("avx2"))) void wide(void) { WORK; }

// CHECK-DAG: 'plain' not inlined into 'wide_caller': stock decision kept (target features differ)
// CHECK-DAG: 'wide' inlined into 'wide_caller': chosen by model
__attribute__((target("avx2"))) void wide_caller(void) { plain(); wide(); }

// CHECK-DAG: 'wide' not inlined into 'plain_caller': refused (conflicting attributes)
// CHECK-DAG: 'plain' inlined into 'plain_caller': chosen by model
void plain_caller(void) { wide(); plain(); }
