// On bare metal the model may add at most 32 bytes to a chain of calls, by inlining or by declining.
// DEFINE: %{run} = %{cc} %{remarks} -I %{inputs} -c %s -o %t.o --target=thumbv7em-none-eabi
// RUN: %{always} %{run} 2>&1 | FileCheck %s --check-prefix=ALWAYS
// RUN: %{never} %{run} 2>&1 | FileCheck %s --check-prefix=NEVER
// RUN: %{always} AUSPEX_MAX_FRAME_GROWTH=400 %{run} 2>&1 | FileCheck %s --check-prefix=FREE
// RUN: %{always} %{run} --target=armv7-linux-gnueabihf 2>&1 | FileCheck %s --check-prefix=FREE
#include "rule.h"

// ALWAYS-DAG: 'buffered' not inlined into 'caller': stock decision kept (the stack would grow past the cap)
// FREE: 'buffered' inlined into 'caller': chosen by model
void buffered(void) { char buffer[40]; use(buffer); WORK; }

// What is spent further down a chain counts.
// ALWAYS-DAG: 'small' inlined into 'middle': chosen by model
// ALWAYS-DAG: 'small' not inlined into 'top': stock decision kept (the stack would grow past the cap)
void small(void) { char buffer[24]; use(buffer); WORK; }
__attribute__((noinline)) void middle(void) { small(); }
void top(void) { small(); middle(); }

// Under stock, `record` never reaches memory.
// NEVER-DAG: 'first' inlined into 'caller': stock decision kept (the stack would grow past the cap)
static void first(int *record) { sink = record[0] + record[20]; }

void caller(int x) { int record[32]; record[0] = x; record[20] = sink; first(record); buffered(); }
