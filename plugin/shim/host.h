#pragma once

#include "llvm/IR/PassManager.h"
#include "llvm/Pass.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace llvm {
class PassBuilder;
class PassInstrumentationCallbacks;
} // namespace llvm

// What a running pass lends to Rust. The host's builder lives as long as its pipeline runs.
struct AuspexHost {
  llvm::PassBuilder &Builder;
  llvm::FunctionAnalysisManager &FAM;
  llvm::OptimizationLevel Level;
  llvm::ThinOrFullLTOPhase Phase = llvm::ThinOrFullLTOPhase::None;
};

void registerAuspexPassFilter(llvm::PassInstrumentationCallbacks &);
void registerAuspexBackEnd();
// The IDs of the pass that edits the module's machine code, and of the one that must follow it.
const void *auspexSharingPass();
const void *auspexThunkPass();
// Those of the passes just before and just after the register allocator.
const void *auspexLevellingPass();
const void *auspexAllocationPass();
// Those of the passes just before and just after the layout of blocks.
const void *auspexNoteHidingPass();
const void *auspexNoteShowingPass();
