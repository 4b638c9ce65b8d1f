// What LLVM knows of how often blocks run, the marks that carry heat, and counters for a survey.

#include "host.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/IR/ProfileSummary.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

static constexpr StringLiteral MarkName = "auspex.heat";

extern "C" {
// In the order of the function's blocks, as runs for each call.
void auspex_block_frequencies(const AuspexHost *Host, Function *F, float *Out) {
  auto &Frequencies = Host->FAM.getResult<BlockFrequencyAnalysis>(*F);
  double Once = Frequencies.getEntryFreq().getFrequency();
  for (BasicBlock &Block : *F)
    *Out++ = Frequencies.getBlockFreq(&Block).getFrequency() / Once;
}

// Negative unless a profile matches the function.
double auspex_profiled_calls(Function *F) {
  auto Count = F->getEntryCount();
  return Count ? double(Count->getCount()) : -1;
}

// Over the counters of the whole program. Zero without a profile.
double auspex_mean_profile_count(Module *M) {
  Metadata *Stored = M->getProfileSummary(/*IsCS=*/false);
  std::unique_ptr<ProfileSummary> Summary(Stored ? ProfileSummary::getFromMD(Stored) : nullptr);
  return Summary && Summary->getNumCounts() ? double(Summary->getTotalCount()) / Summary->getNumCounts() : 0;
}

// Drops each entry whose operand at Index is this text.
static void dropEntries(NamedMDNode *List, unsigned Index, StringRef Text) {
  if (!List)
    return;
  SmallVector<MDNode *> All(List->operands());
  List->clearOperands();
  for (MDNode *Entry : All)
    if (cast<MDString>(Entry->getOperand(Index))->getString() != Text)
      List->addOperand(Entry);
}

void auspex_drop_module_flag(Module *M, const char *Name, size_t Length) {
  dropEntries(M->getModuleFlagsMetadata(), 1, StringRef(Name, Length));
}

void auspex_drop_note(Module *M, const char *Name, const char *Text, size_t Length) {
  dropEntries(M->getNamedMetadata(Name), 0, StringRef(Text, Length));
}

// Of the weights on the edges from From. Negative if they have none.
float auspex_edge_weight(BasicBlock *From, BasicBlock *To) {
  SmallVector<uint32_t> Weights;
  Instruction *Branch = From->getTerminator();
  if (!extractBranchWeights(*Branch, Weights) || Weights.size() != Branch->getNumSuccessors())
    return -1;
  double Own = 0, All = 0;
  for (auto [Index, Weight] : enumerate(Weights)) {
    All += Weight;
    Own += Branch->getSuccessor(Index) == To ? Weight : 0;
  }
  return All ? Own / All : -1;
}

void auspex_mark_block(BasicBlock *Block, int32_t Level) {
  LLVMContext &Context = Block->getContext();
  auto *Number = ConstantAsMetadata::get(ConstantInt::getSigned(Type::getInt32Ty(Context), Level));
  MDNode *Mark = MDNode::get(Context, Number);
  unsigned Kind = Context.getMDKindID(MarkName);
  for (Instruction &I : *Block)
    I.setMetadata(Kind, Mark);
}

// Passes move instructions to earlier blocks more often than to later ones, so the last mark counts.
bool auspex_block_mark(BasicBlock *Block, int32_t *Level) {
  unsigned Kind = Block->getContext().getMDKindID(MarkName);
  for (Instruction &I : reverse(*Block))
    if (MDNode *Mark = I.getMetadata(Kind))
      if (auto *Number = Mark->getNumOperands() ? mdconst::dyn_extract_or_null<ConstantInt>(Mark->getOperand(0)) : nullptr) {
        *Level = Number->getSExtValue();
        return true;
      }
  return false;
}

// Counts the runs of each block, and appends the counts to a file when the program exits.
void auspex_count_blocks(Module *M, BasicBlock **Blocks, size_t Count, const char *Path, size_t Length) {
  IRBuilder<> B(M->getContext());
  auto *Table = ArrayType::get(B.getInt64Ty(), Count);
  auto *Counts = new GlobalVariable(*M, Table, false, GlobalValue::InternalLinkage, Constant::getNullValue(Table), "auspex.counts");
  for (auto [Index, Block] : enumerate(ArrayRef(Blocks, Count))) {
    if (Block->getFirstInsertionPt() == Block->end() || Block->getParent()->hasFnAttribute(Attribute::Naked))
      continue;
    Block->getParent()->removeFnAttr(Attribute::Memory);
    B.SetInsertPoint(Block->getFirstInsertionPt());
    Value *Counter = B.CreateConstInBoundsGEP2_64(Table, Counts, 0, Index);
    B.CreateStore(B.CreateAdd(B.CreateLoad(B.getInt64Ty(), Counter), B.getInt64(1)), Counter);
  }

  auto *Writer = Function::createWithDefaultAttr(FunctionType::get(B.getVoidTy(), false), GlobalValue::InternalLinkage,
                                                 M->getDataLayout().getProgramAddressSpace(), "auspex.write_counts", M);
  auto NewBlock = [&] { return BasicBlock::Create(M->getContext(), "", Writer); };
  auto Call = [&](StringRef Name, Type *Result, ArrayRef<Value *> Arguments) {
    auto Types = to_vector(map_range(Arguments, [](Value *Argument) { return Argument->getType(); }));
    return B.CreateCall(M->getOrInsertFunction(Name, FunctionType::get(Result, Types, false)), Arguments);
  };
  BasicBlock *Open = NewBlock(), *Write = NewBlock(), *Done = NewBlock();
  B.SetInsertPoint(Open);
  B.SetCurrentDebugLocation({});
  Value *File = Call("fopen", B.getPtrTy(), {B.CreateGlobalString(StringRef(Path, Length)), B.CreateGlobalString("ab")});
  B.CreateCondBr(B.CreateIsNull(File), Done, Write);
  B.SetInsertPoint(Write);
  // Without a buffer it is one write, which the end of another process cannot come between.
  Call("setbuf", B.getVoidTy(), {File, Constant::getNullValue(B.getPtrTy())});
  Type *Size = B.getIntPtrTy(M->getDataLayout());
  Call("fwrite", Size, {Counts, ConstantInt::get(Size, 8), ConstantInt::get(Size, Count), File});
  Call("fclose", B.getInt32Ty(), {File});
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
  B.CreateRetVoid();
  appendToGlobalDtors(*M, Writer, 65535);
}
}
