// Switches tasks with longjmp. Time passes only while they all wait.

#include "FreeRTOS.h"
#include "task.h"
#include <setjmp.h>

// It lies at the top of its task's stack.
struct context {
    jmp_buf registers;
    TaskFunction_t code;
    void *argument;
    int has_started;
};

static jmp_buf before_scheduler;
static volatile int critical_depth, wants_to_yield;

// A task's handle points first to what `pxPortInitialiseStack` gave.
static struct context *current(void) { return *(struct context **)xTaskGetCurrentTaskHandle(); }

static void begin_task(void) { current()->code(current()->argument); }

static _Noreturn void resume(struct context *task) {
    if (task->has_started)
        longjmp(task->registers, 1);
    task->has_started = 1;
#ifdef __riscv
    __asm__ volatile("mv sp, %0; jr %1" ::"r"(task), "r"(begin_task) : "memory");
#else
    __asm__ volatile("mov sp, %0; bx %1" ::"r"(task), "r"(begin_task) : "memory");
#endif
    __builtin_unreachable();
}

StackType_t *pxPortInitialiseStack(StackType_t *top, TaskFunction_t code, void *argument) {
    struct context *task = (void *)((uintptr_t)top - sizeof *task & -portBYTE_ALIGNMENT);
    task->code = code;
    task->argument = argument;
    task->has_started = 0;
    return (StackType_t *)task;
}

BaseType_t xPortStartScheduler(void) {
    if (!setjmp(before_scheduler))
        resume(current());
    return pdFALSE;
}

void vPortEndScheduler(void) { longjmp(before_scheduler, 1); }

// Like PendSV, it waits for the end of a critical section.
void vPortYield(void) {
    wants_to_yield = critical_depth;
    if (critical_depth)
        return;
    if (!setjmp(current()->registers)) {
        vTaskSwitchContext();
        resume(current());
    }
}

void vPortEnterCritical(void) {
    portDISABLE_INTERRUPTS();
    critical_depth++;
}

void vPortExitCritical(void) {
    portENABLE_INTERRUPTS();
    if (!--critical_depth && wants_to_yield)
        vPortYield();
}

void vApplicationIdleHook(void) {
    if (xTaskIncrementTick())
        vPortYield();
}
