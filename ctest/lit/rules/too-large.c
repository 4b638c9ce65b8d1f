// A large callee is the model's to move, but not to copy.
// RUN: %{always} %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

#define FOUR_TIMES(x) x; x; x; x
#define MUCH_WORK FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(WORK)))

// CHECK-DAG: 'copied' not inlined into 'caller': stock decision kept (the callee is too large to copy)
void copied(void) { MUCH_WORK; }

// CHECK-DAG: 'moved' inlined into 'caller': chosen by model
static void moved(void) { MUCH_WORK; }

void caller(void) { copied(); moved(); }
