// A model does not copy assembly that has directives.
// RUN: %{always} %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

// CHECK-DAG: 'counted' not inlined into 'caller': stock decision kept (the callee's assembly may define symbols)
void counted(void) { __asm__ volatile(".pushsection .probes\n.byte 1\n.popsection"); WORK; }

// CHECK-DAG: 'numbered' inlined into 'caller': chosen by model
void numbered(void) { __asm__ volatile("1: nop"); WORK; }

// CHECK-DAG: 'unique' inlined into 'caller': chosen by model
void unique(void) { __asm__ volatile("again%=: nop" :); WORK; }

void caller(void) { counted(); numbered(); unique(); }
