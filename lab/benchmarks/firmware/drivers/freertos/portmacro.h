// A port without interrupts, which qemu-riscv32 does not have.

#pragma once

#include <stdint.h>

typedef uint32_t StackType_t, TickType_t;
typedef long BaseType_t;
typedef unsigned long UBaseType_t;

void vPortYield(void);
void vPortEnterCritical(void);
void vPortExitCritical(void);

#define portMAX_DELAY 0xffffffffu
#define portTICK_TYPE_IS_ATOMIC 1
#define portSTACK_GROWTH (-1)
#define portBYTE_ALIGNMENT 16
#define portYIELD() vPortYield()
#define portENTER_CRITICAL() vPortEnterCritical()
#define portEXIT_CRITICAL() vPortExitCritical()
#define portDISABLE_INTERRUPTS() __asm__ volatile("" ::: "memory")
#define portENABLE_INTERRUPTS() __asm__ volatile("" ::: "memory")
#define portTASK_FUNCTION_PROTO(name, argument) void name(void *argument)
#define portTASK_FUNCTION(name, argument) void name(void *argument)
