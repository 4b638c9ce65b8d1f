// The queries and edits of IR that tune needs.

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

extern "C" {
void auspex_set_string_attribute(Function *F, const char *Name, size_t Length, const char *Value, size_t ValueLength) {
  F->addFnAttr(StringRef(Name, Length), StringRef(Value, ValueLength));
}

bool auspex_has_attribute_named(Function *F, const char *Name, size_t Length) {
  StringRef Text(Name, Length);
  Attribute::AttrKind Kind = Attribute::getAttrKindFromName(Text);
  return Kind == Attribute::None ? F->hasFnAttribute(Text) : F->hasFnAttribute(Kind);
}

bool auspex_is_position_independent(Module *M) { return M->getPICLevel() != PICLevel::NotPIC; }

// Given an owner, the linker keeps or drops the new function with that one's COMDAT.
Function *auspex_add_blank_function(Function *Pattern, const char *Name, size_t Length, Function *Owner) {
  LLVMContext &Context = Pattern->getContext();
  auto *Blank = FunctionType::get(Type::getVoidTy(Context), false);
  Function *F = Function::Create(Blank, GlobalValue::InternalLinkage, StringRef(Name, Length), Pattern->getParent());
  ReturnInst::Create(Context, BasicBlock::Create(Context, "", F));
  F->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  F->setUWTableKind(Pattern->getUWTableKind());
  for (auto Kind : {Attribute::MinSize, Attribute::OptimizeForSize, Attribute::NoUnwind})
    F->addFnAttr(Kind);
  F->addFnAttr("nooutline");
  for (StringRef Kind : {"target-cpu", "target-features", "tune-cpu", "branch-target-enforcement"})
    if (Pattern->hasFnAttribute(Kind))
      F->addFnAttr(Pattern->getFnAttribute(Kind));
  if (Owner)
    F->setComdat(Owner->getComdat());
  return F;
}

void auspex_move_function(Function *F, Function *After) {
  auto &Functions = F->getParent()->getFunctionList();
  Functions.splice(std::next(After->getIterator()), Functions, F);
}

BasicBlock *auspex_split_edge(BasicBlock *From, BasicBlock *To) { return SplitEdge(From, To); }

void auspex_function_attribute_names(Function *F, void *State, void (*Sink)(void *, const char *, size_t, bool)) {
  for (Attribute Each : F->getAttributes().getFnAttrs()) {
    bool IsString = Each.isStringAttribute();
    StringRef Name = IsString ? Each.getKindAsString() : Attribute::getNameFromAttrKind(Each.getKindAsEnum());
    Sink(State, Name.data(), Name.size(), IsString);
  }
}

// The back end then tests the whole condition with one branch.
void auspex_mark_unpredictable(Instruction *Branch) {
  Branch->setMetadata(LLVMContext::MD_unpredictable, MDNode::get(Branch->getContext(), {}));
}

bool auspex_has_named_metadata(Module *M, const char *Name, size_t Length) {
  return M->getNamedMetadata(StringRef(Name, Length));
}

// The bytes that the last index of an address computation steps over.
uint64_t auspex_index_stride(GetElementPtrInst *Address) {
  Type *Element = Address->getResultElementType();
  return Element->isSized() ? Address->getDataLayout().getTypeAllocSize(Element).getKnownMinValue() : 0;
}

bool auspex_has_side_effects(Instruction *I) { return I->mayHaveSideEffects(); }

bool auspex_can_return_twice(CallBase *Call) { return Call->hasFnAttr(Attribute::ReturnsTwice); }

ConstantInt *auspex_case_value(SwitchInst *Switch, unsigned Index) {
  return (Switch->case_begin() + Index)->getCaseValue();
}
}
