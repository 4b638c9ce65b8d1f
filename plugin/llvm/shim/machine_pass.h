// What the passes that the shim adds to the back end have in common.

#pragma once

#include "llvm/CodeGen/MachineFunctionPass.h"

// Mirrored in src/plugin.rs.
enum class AuspexMachineStep { LevelFrequencies, ReassignRegisters, HideFrameNotes, RepeatConstants, KeepTestedValues };

extern "C" bool auspex_wants(llvm::Function *, AuspexMachineStep);

template <typename Pass, typename... Needed> struct AuspexMachinePass : llvm::MachineFunctionPass {
  static inline char ID;
  AuspexMachinePass() : MachineFunctionPass(ID) {}
  void getAnalysisUsage(llvm::AnalysisUsage &Usage) const override {
    (Usage.addRequired<Needed>(), ...);
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }
};

// Registers the pass on the first call, and gives its ID.
template <typename Pass> const void *auspexRegistered(const char *Argument, const char *Description) {
  [[maybe_unused]] static auto *Registration = new llvm::RegisterPass<Pass>(Argument, Description);
  return &Pass::ID;
}
