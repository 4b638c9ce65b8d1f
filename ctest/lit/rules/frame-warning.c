// With -Werror, a frame that a model had grown would stop the build.
// RUN: %{always} %{cc} %{remarks} -I %{inputs} -Wframe-larger-than=512 -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

// CHECK-DAG: 'buffered' not inlined into 'caller': stock decision kept (the build warns of large frames)
void buffered(void) { char buffer[256]; use(buffer); WORK; }

// CHECK-DAG: 'control' inlined into 'caller': chosen by model
void control(void) { WORK; }

void caller(void) { buffered(); control(); }
