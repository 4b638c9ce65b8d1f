// Queries on IR that the C API lacks, or has only in recent versions of LLVM.

#include "llvm-c/Core.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/StructuralHash.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

#pragma weak LLVMGetVersion

extern "C" {
// Zero for a host too old to say.
unsigned auspex_host_major_version() {
  unsigned Major = 0;
  if (LLVMGetVersion)
    LLVMGetVersion(&Major, nullptr, nullptr);
  return Major;
}

void auspex_emit_error(Module *M, const char *Message, size_t Length) {
  // rustc ignores the generic kind of error, but not this one.
  M->getContext().diagnose(DiagnosticInfoInlineAsm(0, StringRef(Message, Length)));
}

void auspex_remark(Value *Site, const char *Pass, bool Taken, const char *Text, size_t Length) {
  auto Say = [&](auto *At) {
    if (Taken)
      Site->getContext().diagnose(OptimizationRemark(Pass, "Taken", At) << StringRef(Text, Length));
    else
      Site->getContext().diagnose(OptimizationRemarkMissed(Pass, "NotTaken", At) << StringRef(Text, Length));
  };
  isa<Function>(Site) ? Say(cast<Function>(Site)) : Say(cast<Instruction>(Site));
}

// Prints what is wrong. Without a function, checks the whole module.
bool auspex_is_broken(Module *M, Function *F) {
  return F ? verifyFunction(*F, &errs()) : verifyModule(*M, &errs());
}

uint64_t auspex_structural_hash(Module *M) {
  return StructuralHash(*M, /*DetailedHash=*/true);
}

const char *auspex_asm_text(InlineAsm *Asm, size_t *Length) {
  *Length = Asm->getAsmString().size();
  return Asm->getAsmString().data();
}

const char *auspex_asm_constraints(InlineAsm *Asm, size_t *Length) {
  *Length = Asm->getConstraintString().size();
  return Asm->getConstraintString().data();
}

// Zero where the size is known only at run time.
uint64_t auspex_alloca_bytes(AllocaInst *Alloca) {
  auto Size = Alloca->getAllocationSize(Alloca->getDataLayout());
  return Size ? Size->getKnownMinValue() : 0;
}

uint64_t auspex_byval_bytes(CallBase *Call, unsigned Index) {
  Type *Copied = Call->getParamByValType(Index);
  return Copied ? Call->getDataLayout().getTypeAllocSize(Copied).getKnownMinValue() : 0;
}

bool auspex_is_underaligned(Instruction *Access) {
  TypeSize Size = Access->getDataLayout().getTypeStoreSize(getLoadStoreType(Access));
  return getLoadStoreAlignment(Access).value() < Size.getKnownMinValue();
}

unsigned auspex_scalar_bits(Value *V) { return V->getType()->getScalarSizeInBits(); }

bool auspex_is_float(Value *V) { return V->getType()->isFPOrFPVectorTy(); }

bool auspex_is_atomic(Instruction *I) { return I->isAtomic(); }

bool auspex_may_throw(Instruction *I) { return I->mayThrow(); }

bool auspex_may_unwind(CallBase *Call) { return !Call->doesNotThrow(); }

bool auspex_only_reads_memory(Function *F) { return F->onlyReadsMemory(); }

Constant *auspex_fold(Instruction *I, Constant **Operands) {
  return ConstantFoldInstOperands(I, ArrayRef(Operands, I->getNumOperands()), I->getDataLayout(),
                                  nullptr, /*AllowNonDeterministic=*/false);
}

BasicBlock *auspex_switch_target(SwitchInst *Switch, ConstantInt *Condition) {
  return Switch->findCaseValue(Condition)->getCaseSuccessor();
}
}
