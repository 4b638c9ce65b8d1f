// The edits of IR that build hot code for speed.

#include "host.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

extern "C" {
// After an edit that no pass made.
void auspex_forget_analyses(const AuspexHost *Host, Function *F) { Host->FAM.clear(*F, F->getName()); }

// From the function, and from each of its calls.
void auspex_drop_attribute(Function *F, const char *Name, size_t Length) {
  StringRef Text(Name, Length);
  Attribute::AttrKind Kind = Attribute::getAttrKindFromName(Text);
  if (Kind == Attribute::None)
    return F->removeFnAttr(Text);
  F->removeFnAttr(Kind);
  for (BasicBlock &Block : *F)
    for (Instruction &I : Block)
      if (auto *Call = dyn_cast<CallBase>(&I))
        Call->removeFnAttr(Kind);
}

// As LLVM's inliner does it, which also gives the caller the attributes that the callee needs.
bool auspex_inline_merging(CallBase *Call) {
  InlineFunctionInfo Info;
  return InlineFunction(*Call, Info, /*MergeAttributes=*/true).isSuccess();
}

// Keeps the vectoriser and the unroller from each loop whose header is not among these.
void auspex_confine_loop_passes(const AuspexHost *Host, Function *F, BasicBlock **Headers, size_t Count) {
  for (Loop *Each : Host->FAM.getResult<LoopAnalysis>(*F).getLoopsInPreorder())
    if (!is_contained(ArrayRef(Headers, Count), Each->getHeader())) {
      addStringMetadataToLoop(Each, "llvm.loop.isvectorized", 1);
      Each->setLoopAlreadyUnrolled();
    }
}

// Moves a region with one entry, which comes first, to a new function. Null if LLVM cannot, or if
// that takes more parameters than MostValues.
Function *auspex_extract_region(BasicBlock **Blocks, size_t Count, unsigned MostValues) {
  Function &F = *Blocks[0]->getParent();
  DominatorTree Dominators(F);
  CodeExtractor Extractor(ArrayRef(Blocks, Count), &Dominators, /*AggregateArgs=*/false, nullptr, nullptr, nullptr,
                          /*AllowVarArgs=*/false, /*AllowAlloca=*/false, nullptr, "cold");
  if (!Extractor.isEligible())
    return nullptr;
  SetVector<Value *> Inputs, Outputs;
  Extractor.findInputsOutputs(Inputs, Outputs, {});
  if (Inputs.size() + 2 * Outputs.size() > MostValues)
    return nullptr;
  Function *Part = Extractor.extractCodeRegion(CodeExtractorAnalysisCache(F));
  if (Part)
    Part->addFnAttr(Attribute::NoInline);
  return Part;
}

// A private copy, whose branches have LLVM's static estimate as weights, which passes then keep.
Function *auspex_weighted_copy(const AuspexHost *Host, Function *F) {
  ValueToValueMapTy Copies;
  Function *Copy = CloneFunction(F, Copies);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(nullptr);
  auto &Odds = Host->FAM.getResult<BranchProbabilityAnalysis>(*F);
  for (BasicBlock &Block : *F) {
    Instruction *Branch = Block.getTerminator();
    if (!isa<BranchInst, SwitchInst>(Branch) || Branch->getNumSuccessors() < 2)
      continue;
    SmallVector<uint32_t> Weights;
    for (unsigned Index : seq(Branch->getNumSuccessors()))
      Weights.push_back(Odds.getEdgeProbability(&Block, Index).getNumerator() / 4096 + 1);
    setBranchWeights(*cast<Instruction>(Copies[Branch]), Weights, /*IsExpected=*/false);
  }
  return Copy;
}
}
