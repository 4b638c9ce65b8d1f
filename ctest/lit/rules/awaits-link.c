// RUN: %{always} %{cc} %{remarks} -I %{inputs} -flto -c %s -o %t.o 2>&1 | FileCheck %s --check-prefixes=CHECK,LTO
// RUN: %{always} %{cc} %{remarks} -I %{inputs} -flto=thin -c %s -o %t.o 2>&1 | FileCheck %s --check-prefixes=CHECK,LTO
// RUN: %{always} %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s --check-prefixes=CHECK,PLAIN
#include "rule.h"

void exported(void) { WORK; }
static void local(void) { WORK; }

// LTO-DAG: 'exported' not inlined into 'caller': stock decision kept (LTO will see the callee's other uses)
// PLAIN-DAG: 'exported' inlined into 'caller': chosen by model
// CHECK-DAG: 'local' inlined into 'caller': chosen by model
void caller(void) { exported(); local(); local(); }
