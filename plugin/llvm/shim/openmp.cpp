// What src/builder.rs and src/llvm/meaning.rs need beyond the C API.

#include "expose.h"
#include "host.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace {
// The public query needs a whole alias analysis around it.
struct AliasesTag {};
auto member(AliasesTag);
template struct Expose<AliasesTag, &TypeBasedAAResult::Aliases>;
} // namespace

extern "C" {
bool auspex_may_reassociate(Instruction *I) { return isa<FPMathOperator>(I) && I->hasAllowReassoc(); }

bool auspex_touches_memory(Instruction *I) { return I->mayReadOrWriteMemory(); }

bool auspex_is_atomic_or_volatile(Instruction *I) { return I->isAtomic() || I->isVolatile(); }

bool auspex_is_always_readable(LoadInst *Load) {
  return isDereferenceablePointer(Load->getPointerOperand(), Load->getType(), Load->getDataLayout());
}

bool auspex_access_other_types(Instruction *First, Instruction *Second) {
  auto Tag = [](Instruction *I) { return isa<LoadInst, StoreInst>(I) ? I->getMetadata(LLVMContext::MD_tbaa) : nullptr; };
  return !(TypeBasedAAResult(/*UsingTypeSanitizer=*/false).*member(AliasesTag()))(Tag(First), Tag(Second));
}

bool auspex_is_own_object(Value *V) { return isIdentifiedFunctionLocal(V); }

bool auspex_keeps_signed_value(Instruction *I) {
  if (auto *Or = dyn_cast<PossiblyDisjointInst>(I))
    return Or->isDisjoint();
  if (isa<ZExtInst>(I))
    return I->hasNonNeg();
  return isa<OverflowingBinaryOperator, TruncInst>(I) && I->hasNoSignedWrap();
}

bool auspex_function_has_metadata(Function *F, const char *Name, size_t Length) {
  return F->hasMetadata(StringRef(Name, Length));
}

// Clang adds a sanitizer at one of these three places.
void auspex_print_added_passes(const AuspexHost *Host, void (*Append)(void *, const char *, size_t), void *To) {
  ModulePassManager Passes;
  FunctionPassManager ForFunctions;
  Host->Builder.invokeScalarOptimizerLateEPCallbacks(ForFunctions, OptimizationLevel::O2);
  Passes.addPass(createModuleToFunctionPassAdaptor(std::move(ForFunctions)));
  Host->Builder.invokeOptimizerEarlyEPCallbacks(Passes, OptimizationLevel::O2, ThinOrFullLTOPhase::None);
  Host->Builder.invokeOptimizerLastEPCallbacks(Passes, OptimizationLevel::O2, ThinOrFullLTOPhase::None);
  std::string Text;
  raw_string_ostream Stream(Text);
  Passes.printPipeline(Stream, [](StringRef Class) { return Class; });
  Append(To, Text.data(), Text.size());
}

// Erases the call if it succeeds.
bool auspex_inline_call(CallBase *Call) {
  InlineFunctionInfo Info;
  return InlineFunction(*Call, Info, /*MergeAttributes=*/true).isSuccess();
}

Function *auspex_duplicate_function(Function *F) {
  ValueToValueMapTy Map;
  Function *Copy = CloneFunction(F, Map);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(F->getComdat());
  return Copy;
}

// Any other file might write it, until a link has seen them all.
GlobalVariable *auspex_link_flag(Module *M) {
  Type *Byte = Type::getInt8Ty(M->getContext());
  const char *Name = "__auspex_awaits_link";
  return M->getOrInsertGlobal(Name, Byte, [&] {
    auto *Flag = new GlobalVariable(*M, Byte, false, GlobalValue::LinkOnceODRLinkage, Constant::getNullValue(Byte), Name);
    Flag->setVisibility(GlobalValue::HiddenVisibility);
    return Flag;
  });
}

// Moves `First` and what follows it to a new block, and leaves the old one without a terminator.
BasicBlock *auspex_split_block(Instruction *First) {
  BasicBlock *Head = First->getParent();
  BasicBlock *Tail = Head->splitBasicBlock(First->getIterator());
  Head->getTerminator()->eraseFromParent();
  return Tail;
}
}
