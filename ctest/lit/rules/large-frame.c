// A large buffer stays on the stack only while its own function runs.
// RUN: %{always} %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

// CHECK-DAG: 'large' not inlined into 'caller': stock decision kept (the callee has a large stack frame)
void large(void) { char buffer[4096]; use(buffer); WORK; }

// CHECK-DAG: 'control' inlined into 'caller': chosen by model
void control(void) { char buffer[256]; use(buffer); WORK; }

void caller(void) { large(); control(); }
