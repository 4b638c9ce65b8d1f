// RUN: %{always} %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=FREE
// RUN: %{always} AUSPEX_MAX_FRAME_GROWTH=300 %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

// FREE-NOT: not inlined
// FREE: 'last_use' inlined into 'caller'
// FREE-NOT: not inlined

// CHECK: 'fits' inlined into 'caller': chosen by model
void fits(void) { char buffer[200]; use(buffer); }

// The cap is on the sum.
// CHECK: 'one_too_many' not inlined into 'caller': refused (the caller's frame would grow past the cap)
void one_too_many(void) { char buffer[200]; use(buffer); }

// It overrides stock too.
// CHECK: 'last_use' not inlined into 'caller': refused (the caller's frame would grow past the cap)
static void last_use(void) { char buffer[4096]; use(buffer); }

// CHECK: 'control' inlined into 'caller': chosen by model
void control(void) { WORK; }

// It gives way where the build would break.
// CHECK: 'needed' inlined into 'caller': stock decision kept (the build may depend on it)
static void needed(int *x) { char buffer[400]; use(buffer); __asm__ volatile("" ::"i"(*x)); }

void caller(void) { fits(); one_too_many(); last_use(); control(); needed(&(int){1}); }
