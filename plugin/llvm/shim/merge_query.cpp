// What src/parts.rs reads and the C API lacks: all that an instruction holds besides its
// operands, whole attribute lists, and the properties of symbols.

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace {
// Mirrored in src/parts.rs.
enum PartKind : int { Number = 0, ExactType = 1, Layout = 2, AnyValue = 3 };
enum Keep : int { Binding = 0, BindingAndAlignment = 1, OnlyFunction = 2, OnlyValues = 3 };
using PartSink = void (*)(void *, PartKind, uint64_t Number, const void *);
using TextSink = void (*)(void *, const char *, size_t, bool IsString);
using TermSink = void (*)(void *, Value *, int64_t Stride);

Type *withoutNames(Type *T) {
  SmallVector<Type *> Inner;
  for (Type *Subtype : T->subtypes())
    Inner.push_back(withoutNames(Subtype));
  if (auto *Struct = dyn_cast<StructType>(T))
    return StructType::get(T->getContext(), Inner, Struct->isPacked());
  if (isa<ArrayType>(T))
    return ArrayType::get(Inner[0], T->getArrayNumElements());
  if (isa<FunctionType>(T))
    return FunctionType::get(Inner[0], ArrayRef(Inner).drop_front(), T->isFunctionVarArg());
  return T;
}

// The attributes that change code, as opposed to those that only state a fact about it.
AttributeSet binding(Module &M, AttributeSet Set, Keep What) {
  AttrBuilder Kept(M.getContext());
  for (Attribute A : Set) {
    if (A.isStringAttribute()) {
      if (A.getKindAsString() != "alloc-family" && A.getKindAsString() != "wasm-export-name")
        Kept.addAttribute(A);
      continue;
    }
    switch (Attribute::AttrKind Kind = A.getKindAsEnum()) {
    case Attribute::AllocKind:
    case Attribute::AllocSize:
    case Attribute::AlwaysInline:
    case Attribute::Initializes:
    case Attribute::NoInline:
      break;
    case Attribute::Alignment:
      if (What == BindingAndAlignment || Set.hasAttribute(Attribute::ByVal))
        Kept.addAttribute(A);
      break;
    case Attribute::NoUnwind:
      if (What != OnlyFunction)
        Kept.addAttribute(A);
      break;
    case Attribute::StructRet: {
      uint64_t Size = M.getDataLayout().getTypeAllocSize(A.getValueAsType()).getKnownMinValue();
      Kept.addStructRetAttr(ArrayType::get(Type::getInt8Ty(M.getContext()), Size));
      break;
    }
    default:
      if (A.isTypeAttribute())
        Kept.addTypeAttr(Kind, withoutNames(A.getValueAsType()));
      else if (Attribute::intersectMustPreserve(Kind))
        Kept.addAttribute(A);
    }
  }
  return AttributeSet::get(M.getContext(), Kept);
}

template <typename Printable> void print(const Printable &Item, void *State, TextSink Sink) {
  std::string Text;
  raw_string_ostream(Text) << Item;
  Sink(State, Text.data(), Text.size(), false);
}
} // namespace

static_assert(sizeof(AttributeList) == sizeof(void *) && std::is_trivially_copyable_v<AttributeList>);

extern "C" {
void auspex_instruction_parts(Instruction *I, void *State, PartSink Sink) {
  auto number = [&](auto N) { Sink(State, Number, uint64_t(N), nullptr); };
  auto access = [&](auto *A) {
    number(A->getAlign().value() << 1 | A->isVolatile());
    number(A->getSyncScopeID());
  };
  auto sized = [&](Type *T, bool SizeSuffices) {
    if (SizeSuffices && !T->isScalableTy())
      number(I->getDataLayout().getTypeAllocSize(T).getFixedValue());
    else
      Sink(State, Layout, 0, T);
  };
  number(I->getOpcode() << 8 | I->getRawSubclassOptionalData());
  Sink(State, ExactType, 0, I->getType());
  if (auto *Load = dyn_cast<LoadInst>(I)) {
    access(Load);
    number(Load->getOrdering());
  } else if (auto *Store = dyn_cast<StoreInst>(I)) {
    access(Store);
    number(Store->getOrdering());
  } else if (auto *Call = dyn_cast<CallBase>(I)) {
    number(Call->getCallingConv() << 1 | Call->doesNotThrow());
    Sink(State, ExactType, 0, Call->getFunctionType());
  } else if (auto *Offset = dyn_cast<GetElementPtrInst>(I)) {
    sized(Offset->getSourceElementType(), Offset->getNumIndices() == 1);
  } else if (auto *Compare = dyn_cast<CmpInst>(I)) {
    number(Compare->getPredicate());
  } else if (auto *Alloca = dyn_cast<AllocaInst>(I)) {
    number(Alloca->getAlign().value());
    // The stack protector looks for arrays.
    sized(Alloca->getAllocatedType(), !I->getFunction()->hasStackProtectorFnAttr());
  } else if (auto *Phi = dyn_cast<PHINode>(I)) {
    for (BasicBlock *From : Phi->blocks())
      Sink(State, AnyValue, 0, static_cast<Value *>(From));
  } else if (auto *Switch = dyn_cast<SwitchInst>(I)) {
    for (auto Case : Switch->cases())
      Sink(State, AnyValue, 0, static_cast<Value *>(Case.getCaseValue()));
  } else if (auto *Extract = dyn_cast<ExtractValueInst>(I)) {
    for_each(Extract->indices(), number);
  } else if (auto *Insert = dyn_cast<InsertValueInst>(I)) {
    for_each(Insert->indices(), number);
  } else if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(I)) {
    for_each(Shuffle->getShuffleMask(), number);
  } else if (auto *Pad = dyn_cast<LandingPadInst>(I)) {
    number(Pad->isCleanup());
  } else if (auto *Update = dyn_cast<AtomicRMWInst>(I)) {
    access(Update);
    number(Update->getOrdering());
    number(Update->getOperation());
  } else if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(I)) {
    access(Exchange);
    number(Exchange->getSuccessOrdering());
    number(Exchange->getFailureOrdering());
    number(Exchange->isWeak());
  } else if (auto *Fence = dyn_cast<FenceInst>(I)) {
    number(Fence->getOrdering());
    number(Fence->getSyncScopeID());
  }
}

// Whether an instruction holds something that its parts leave out, and that may not be dropped.
bool auspex_instruction_has_extras(Instruction *I) {
  if (I->hasMetadataOtherThanDebugLoc())
    for (unsigned Kind : {LLVMContext::MD_nosanitize, LLVMContext::MD_pcsections,
                          LLVMContext::MD_callee_type, LLVMContext::MD_alloc_token,
                          LLVMContext::MD_unpredictable})
      if (I->hasMetadata(Kind))
        return true;
  if (auto *Alloca = dyn_cast<AllocaInst>(I))
    return Alloca->isSwiftError() || Alloca->isUsedWithInAlloca();
  if (auto *Call = dyn_cast<CallInst>(I); Call && (Call->isMustTailCall() || Call->isNoTailCall()))
    return true;
  auto *Call = dyn_cast<CallBase>(I);
  return Call && Call->hasOperandBundles();
}

// The same for a function or a variable.
bool auspex_object_has_extras(GlobalObject *G) {
  SmallVector<std::pair<unsigned, MDNode *>> Attached;
  G->getAllMetadata(Attached);
  for (auto [Kind, Node] : Attached)
    if (Kind != LLVMContext::MD_dbg && Kind != LLVMContext::MD_prof)
      return true;
  if (G->hasSection() || G->hasPartition() || G->getAddressSpace() != 0)
    return true;
  if (auto *Variable = dyn_cast<GlobalVariable>(G))
    return Variable->hasImplicitSection() || Variable->isExternallyInitialized() ||
           Variable->isTagged() || Variable->getCodeModel();
  auto *F = cast<Function>(G);
  return F->hasGC() || F->hasPrefixData() || F->hasPrologueData() ||
         any_of(*F, [](BasicBlock &Block) { return Block.hasAddressTaken(); });
}

bool auspex_may_be_fused(Instruction *I) {
  return isa<FPMathOperator>(I) && (I->hasAllowContract() || I->hasAllowReassoc() || I->hasAllowReciprocal());
}

bool auspex_is_dso_local(GlobalValue *G) { return G->isDSOLocal(); }

bool auspex_is_interposable(GlobalValue *G) { return G->isInterposable(); }

size_t auspex_comdat_members(GlobalValue *G) {
  return G->hasComdat() ? G->getComdat()->getUsers().size() : 0;
}

void auspex_drop_dead_constant_users(Constant *C) { C->removeDeadConstantUsers(); }

// `Holder` is a function or a call.
void auspex_attributes(Value *Holder, AttributeList *List) {
  auto *F = dyn_cast<Function>(Holder);
  *List = F ? F->getAttributes() : cast<CallBase>(Holder)->getAttributes();
}

void auspex_keep_attributes(Module *M, AttributeList *List, Keep What) {
  AttributeSet Whole, Result;
  SmallVector<AttributeSet> Parameters;
  if (What != OnlyValues)
    Whole = binding(*M, List->getFnAttrs(), What);
  if (What != OnlyFunction) {
    Result = binding(*M, List->getRetAttrs(), What);
    for (unsigned Index = 0; Index + 2 < List->getNumAttrSets(); ++Index)
      Parameters.push_back(binding(*M, List->getParamAttrs(Index), What));
  }
  *List = AttributeList::get(M->getContext(), Whole, Result, Parameters);
}

void auspex_attribute_names(const AttributeList *List, void *State, TextSink Sink) {
  for (AttributeSet Set : *List)
    for (Attribute A : Set) {
      bool IsString = A.isStringAttribute();
      StringRef Name = IsString ? A.getKindAsString() : Attribute::getNameFromAttrKind(A.getKindAsEnum());
      Sink(State, Name.data(), Name.size(), IsString);
    }
}

void auspex_print_attributes(const AttributeList *List, void *State, TextSink Sink) {
  for (AttributeSet Set : *List)
    print(Set.getAsString() + ";", State, Sink);
}

Type *auspex_type_without_names(Type *T) { return withoutNames(T); }

// The offset that an instruction or a constant adds to its first operand, as a constant and a sum
// of terms. False if it is anything but such an offset.
bool auspex_offset_terms(Module *M, Value *V, int64_t *Fixed, bool *InBounds, void *State, TermSink Sink) {
  auto *Offset = dyn_cast<GEPOperator>(V);
  if (!Offset || !V->getType()->isPointerTy() || Offset->getPointerAddressSpace() != 0)
    return false;
  unsigned Bits = M->getDataLayout().getIndexSizeInBits(0);
  SmallMapVector<Value *, APInt, 4> Terms;
  APInt Sum(Bits, 0);
  if (!Offset->collectOffset(M->getDataLayout(), Bits, Terms, Sum))
    return false;
  *Fixed = Sum.getSExtValue();
  *InBounds = Offset->isInBounds();
  for (auto &[Index, Stride] : Terms)
    Sink(State, Index, Stride.getSExtValue());
  return true;
}

Constant *auspex_read_initializer(GlobalVariable *G, Type *Element, uint64_t Offset) {
  return ConstantFoldLoadFromConst(G->getInitializer(), Element, APInt(64, Offset), G->getDataLayout());
}

bool auspex_has_module_flag(Module *M, const char *Name, size_t Length) {
  Metadata *Flag = M->getModuleFlag(StringRef(Name, Length));
  auto *Number = mdconst::dyn_extract_or_null<ConstantInt>(Flag);
  return Flag && !(Number && Number->isZero());
}
}
