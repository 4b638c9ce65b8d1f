// An unwinder finds its way, and every saved register, from each instruction of each fragment.
// REQUIRES: x86_64
// RUN: %{scratch}
// RUN: clang++ -Oz %s -o stock && ./stock >stock.out
// RUN: for actions in share-fragments share-fragments,frame-pointer,ipra; do \
// RUN:   for flags in "" -ffunction-sections "-g -fPIC -fno-plt"; do \
// RUN:     %{only} $actions %{cxx} $flags %s -o ours -mllvm -verify-machineinstrs && \
// RUN:     llvm-objdump -d ours >ours.txt && \
// RUN:     grep -q 'jmp.*<auspex.fragment' ours.txt && grep -q 'call.*<auspex.fragment' ours.txt && \
// RUN:     ./ours | diff stock.out - || exit; \
// RUN: done; done

#include <csignal>
#include <cstdio>
#include <unwind.h>
#define KEEP extern "C" __attribute__((noinline))

extern "C" char after_call[];
extern "C" long stepped(long (*)(long), long);
static volatile long steps, lost;

// Sets the trap flag, and marks each callee-saved register with its DWARF number.
asm(R"(
  .text
stepped:
  push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; push %rax
  mov $3, %ebx; mov $6, %ebp; mov $12, %r12d; mov $13, %r13d; mov $14, %r14d; mov $15, %r15d
  xchg %rdi, %rsi
  pushf; orw $0x100, (%rsp); popf
  call *%rsi
  .globl after_call
after_call:
  pop %rcx; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
  ret
)");

static _Unwind_Reason_Code visit(_Unwind_Context *frame, void *found) {
  if (_Unwind_GetIP(frame) != (_Unwind_Ptr)after_call)
    return _URC_NO_REASON;
  *(bool *)found = true;
  for (unsigned number : (unsigned[]){3, 6, 12, 13, 14, 15})
    *(bool *)found &= _Unwind_GetGR(frame, number) == number;
  return _URC_END_OF_STACK;
}

static void on_step(int, siginfo_t *, void *context) {
  auto *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (registers[REG_RIP] == (greg_t)after_call) {
    registers[REG_EFL] &= ~0x100;
    return;
  }
  bool found = false;
  _Unwind_Backtrace(visit, &found);
  steps = steps + 1, lost = lost + !found;
}

volatile long sink, limit = -1;
KEEP long mix(long one, long two, long three, long *four) {
  if (one == limit)
    throw one;
  return (*four += sink + one * 3 + two) ^ three;
}

#define LINE(n) a = mix(x, 7, 0x1234567890, &local) + n * b, b ^= c + a, c += d ^ b, d -= a;
#define WORKER(name, n)                                                                            \
  KEEP long name(long x) {                                                                         \
    long local = n, a = 1, b = x + n, c = x * n, d = sink;                                         \
    LINE(n) LINE(2) LINE(3) return a + b + c + d + local;                                          \
  }
WORKER(w1, 5) WORKER(w2, 6) WORKER(w3, 7) WORKER(w4, 11) WORKER(w5, 12) WORKER(w6, 13)
WORKER(w7, 14) WORKER(w8, 15) WORKER(w9, 17) WORKER(w10, 19) WORKER(w11, 21) WORKER(w12, 23)

int main() {
  struct sigaction action = {};
  action.sa_sigaction = on_step, action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);
  for (auto *worker : (long (*[])(long)){w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12}) {
    limit = -1;
    printf("%ld", stepped(worker, 9));
    try {
      worker(limit = 4);
    } catch (long thrown) {
      printf(" threw %ld\n", thrown);
    }
  }
  printf("%ld lost\n", lost);
  return steps < 500 || lost;
}
