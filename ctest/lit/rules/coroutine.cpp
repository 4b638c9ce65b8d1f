// Until a coroutine is split, what is inlined into it may end up in its heap frame.
// RUN: %{always} %{cc} %{remarks} -I %{inputs} -std=c++20 -c %s -o %t.o 2>&1 | FileCheck %s
#include "rule.h"

#include <coroutine>

struct Task {
  struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

extern "C" void work() { WORK; }

// CHECK-DAG: 'work' not inlined into '_Z9coroutinev': stock decision kept (unsplit coroutine)
Task coroutine() { work(); co_return; }

// CHECK-DAG: 'work' inlined into 'caller': chosen by model
extern "C" void caller() { work(); }
