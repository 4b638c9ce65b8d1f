// The changes that src/edit.rs makes to IR.

#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {
// Mirrored in src/edit.rs.
enum Reach : int { Object = 0, Copies = 1, HiddenCopies = 2 };

// The verifier wants a location on each call between two functions that have debug information.
void locate(Instruction *Call, DebugLoc Location) {
  if (DISubprogram *Scope = Call->getFunction()->getSubprogram(); Scope && !Location)
    Location = DILocation::get(Call->getContext(), 0, 0, Scope);
  Call->setDebugLoc(Location);
}

// Code generation reads the ABI of the arguments from the call.
void adoptAbi(CallBase *Call, Function *Callee) {
  Call->setCallingConv(Callee->getCallingConv());
  Call->setAttributes(Callee->getAttributes().removeFnAttributes(Call->getContext()));
}
} // namespace

extern "C" {
// A function without a body, placed after `Neighbour`.
Function *auspex_add_function(Function *Neighbour, FunctionType *Type, const AttributeList *Attributes,
                              const char *Name, size_t Length, Reach Serves) {
  Module &M = *Neighbour->getParent();
  auto Linkage = Serves == Object ? GlobalValue::InternalLinkage : GlobalValue::LinkOnceODRLinkage;
  Function *F = Function::Create(Type, Linkage, 0, StringRef(Name, Length));
  M.getFunctionList().insertAfter(Neighbour->getIterator(), F);
  F->setAttributes(*Attributes);
  F->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  F->setDSOLocal(true);
  if (Serves != Object)
    F->setComdat(M.getOrInsertComdat(F->getName()));
  if (Serves == HiddenCopies)
    F->setVisibility(GlobalValue::HiddenVisibility);
  return F;
}

void auspex_move_body(Function *From, Function *To) {
  To->splice(To->begin(), From);
  for (Argument &Parameter : From->args())
    Parameter.replaceAllUsesWith(To->getArg(Parameter.getArgNo()));
  To->setCallingConv(From->getCallingConv());
  To->setAlignment(From->getAlign());
  if (From->hasPersonalityFn())
    To->setPersonalityFn(From->getPersonalityFn());
  To->setSubprogram(From->getSubprogram());
  From->setSubprogram(nullptr);
}

// Gives `F` a body that only returns, and answers with that instruction.
Instruction *auspex_reset_body(Function *F) {
  F->dropAllReferences();
  Type *Result = F->getReturnType();
  return ReturnInst::Create(F->getContext(), Result->isVoidTy() ? nullptr : PoisonValue::get(Result),
                            BasicBlock::Create(F->getContext(), "", F));
}

void auspex_replace_with_alias(Function *F, Function *Target) {
  auto *Alias = GlobalAlias::create(F->getValueType(), 0, F->getLinkage(), "", Target, F->getParent());
  Alias->setVisibility(F->getVisibility());
  Alias->setUnnamedAddr(F->getUnnamedAddr());
  Alias->setDSOLocal(F->isDSOLocal());
  Alias->takeName(F);
  F->replaceAllUsesWith(Alias);
  F->eraseFromParent();
}

// `Holder` is a function or a call.
void auspex_set_attributes(Value *Holder, const AttributeList *List) {
  if (auto *F = dyn_cast<Function>(Holder))
    F->setAttributes(*List);
  else
    cast<CallBase>(Holder)->setAttributes(*List);
}

void auspex_set_nounwind(Function *F) { F->setDoesNotThrow(); }

void auspex_drop_hint_metadata(Instruction *I) { I->dropUnknownNonDebugMetadata(); }

Instruction *auspex_insert_call(Instruction *Before, Function *Callee, Value **Arguments, size_t Count) {
  auto *Call = CallInst::Create(Callee, ArrayRef(Arguments, Count), "", Before->getIterator());
  adoptAbi(Call, Callee);
  locate(Call, Before->getDebugLoc());
  return Call;
}

void auspex_redirect_call(CallBase *Old, Function *Callee, Value **Added, size_t Count) {
  SmallVector<Value *> Arguments(Old->args());
  Arguments.append(Added, Added + Count);
  CallBase *New;
  if (auto *Invoke = dyn_cast<InvokeInst>(Old)) {
    New = InvokeInst::Create(Callee, Invoke->getNormalDest(), Invoke->getUnwindDest(), Arguments, "",
                             Old->getIterator());
  } else {
    New = CallInst::Create(Callee, Arguments, "", Old->getIterator());
    cast<CallInst>(New)->setTailCallKind(cast<CallInst>(Old)->getTailCallKind());
  }
  adoptAbi(New, Callee);
  if (Old->doesNotThrow())
    New->setDoesNotThrow();
  if (Old->doesNotReturn())
    New->setDoesNotReturn();
  if (Old->hasFnAttr(Attribute::Cold))
    New->addFnAttr(Attribute::Cold);
  New->copyMetadata(*Old, LLVMContext::MD_prof);
  locate(New, Old->getDebugLoc());
  Old->replaceAllUsesWith(New);
  Old->eraseFromParent();
}

// The copy has the same operands, and no metadata.
Instruction *auspex_insert_copy(Instruction *Before, Instruction *Original) {
  Instruction *Copy = Original->clone();
  Copy->insertBefore(Before->getIterator());
  Copy->dropUnknownNonDebugMetadata();
  Copy->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  Copy->setDebugLoc(DebugLoc());
  return Copy;
}

Instruction *auspex_insert_offset(Instruction *Before, Value *Base, Value *Index, uint64_t Stride, bool InBounds) {
  Type *Byte = Type::getInt8Ty(Base->getContext());
  auto *Offset = GetElementPtrInst::Create(Stride == 1 ? Byte : ArrayType::get(Byte, Stride), Base, Index, "",
                                           Before->getIterator());
  Offset->setIsInBounds(InBounds);
  Offset->setDebugLoc(Before->getDebugLoc());
  return Offset;
}

void auspex_move_before(Instruction *I, Instruction *Before) { I->moveBefore(Before->getIterator()); }

// A constant that takes the name and the place of `Old`, which stays until its users are gone.
GlobalVariable *auspex_add_table(GlobalVariable *Old, unsigned Bytes, const uint64_t *Values, size_t Count) {
  IntegerType *Element = Type::getIntNTy(Old->getContext(), 8 * Bytes);
  SmallVector<Constant *> Elements;
  for (uint64_t Value : ArrayRef(Values, Count))
    Elements.push_back(ConstantInt::get(Element, Value, /*IsSigned=*/false, /*ImplicitTrunc=*/true));
  Constant *Contents = ConstantArray::get(ArrayType::get(Element, Count), Elements);
  auto *New = new GlobalVariable(*Old->getParent(), Contents->getType(), /*isConstant=*/true,
                                 Old->getLinkage(), Contents, "", Old);
  New->copyAttributesFrom(Old);
  New->setAlignment(Align(Bytes));
  New->takeName(Old);
  return New;
}

void auspex_narrow_load(LoadInst *Old, Value *Pointer, unsigned Bytes, bool Signed) {
  Instruction *New = new LoadInst(Type::getIntNTy(Old->getContext(), 8 * Bytes), Pointer, "",
                                  /*isVolatile=*/false, Align(Bytes), Old->getIterator());
  New->setDebugLoc(Old->getDebugLoc());
  New = CastInst::CreateIntegerCast(New, Old->getType(), Signed, "", Old->getIterator());
  New->setDebugLoc(Old->getDebugLoc());
  Old->replaceAllUsesWith(New);
  Old->eraseFromParent();
}
}
