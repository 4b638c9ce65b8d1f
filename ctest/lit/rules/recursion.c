// No model unrolls recursion, or adds a stack object to each of its levels.
// RUN: %{always} %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

// CHECK-DAG: 'pong' not inlined into 'ping': stock decision kept (recursion)
// CHECK-DAG: 'ping' not inlined into 'pong': stock decision kept (recursion)
void pong(int);
void ping(int n) { if (n) pong(n - 1); WORK; }
void pong(int n) { if (n) ping(n - 1); WORK; }

// CHECK-DAG: 'buffered' not inlined into 'walk': stock decision kept (recursion)
void buffered(void) { char buffer[64]; use(buffer); WORK; }

// CHECK-DAG: 'control' inlined into 'walk': chosen by model
void control(void) { WORK; }

// CHECK-DAG: 'walk' not inlined into 'caller': refused (recursive call)
void walk(int n) { if (n) walk(n - 1); buffered(); control(); }

// CHECK-DAG: 'buffered' inlined into 'caller': chosen by model
void caller(int n) { walk(n); buffered(); }
