// Firmware puts a function in a section so that it runs from there.
// RUN: %{always} %{cc} %{remarks} -I %{inputs} -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

__attribute__((section(".ramfunc"))) void in_ram(void) { WORK; }
void in_flash(void) { WORK; }

#pragma clang section text = ".boot"
void in_boot(void) { WORK; }
#pragma clang section text = ""

// CHECK-DAG: 'in_ram' not inlined into 'flash_caller': stock decision kept (sections differ)
// CHECK-DAG: 'in_boot' not inlined into 'flash_caller': stock decision kept (sections differ)
void flash_caller(void) { in_ram(); in_boot(); }

// CHECK-DAG: 'in_flash' not inlined into 'ram_caller': stock decision kept (sections differ)
// CHECK-DAG: 'in_ram' inlined into 'ram_caller': chosen by model
__attribute__((section(".ramfunc"))) void ram_caller(void) { in_flash(); in_ram(); }
