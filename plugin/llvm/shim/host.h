#pragma once

#include "llvm/IR/PassManager.h"
#include "llvm/Pass.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace llvm {
class PassBuilder;
class PassInstrumentationCallbacks;
class TargetMachine;
} // namespace llvm

// What a running pass lends to Rust. The host's builder lives as long as its pipeline runs.
struct AuspexHost {
  llvm::PassBuilder &Builder;
  llvm::FunctionAnalysisManager &FAM;
  // Null in a pass over a function.
  llvm::ModuleAnalysisManager *MAM;
  llvm::OptimizationLevel Level;
  llvm::ThinOrFullLTOPhase Phase = llvm::ThinOrFullLTOPhase::None;
};

// Null in `opt`, for a module without a target.
extern "C" llvm::TargetMachine *auspex_host_machine(const AuspexHost *);

void registerAuspexPassFilter(llvm::PassInstrumentationCallbacks &);
void registerAuspexAdvisor(llvm::ModuleAnalysisManager &);
void registerAuspexBackEnd();
// Takes the place of the analysis from which the greedy allocator gets its priorities.
llvm::Pass *createAuspexRangeAdvice();
// The IDs of the pass that edits the module's machine code, and of the one that must follow it.
const void *auspexSharingPass();
const void *auspexThunkPass();
// That of the last pass in which each value has one definition.
const void *auspexRepeatingPass();
// Those of the passes just before and just after the register allocator.
const void *auspexLevellingPass();
const void *auspexAllocationPass();
// That of the pass after each merging of tails.
const void *auspexTailMendingPass();
// Those of the passes just before and just after the layout of blocks.
const void *auspexNoteHidingPass();
const void *auspexNoteShowingPass();
