// LLVM's layout for size weighs a block by its instructions, and counts notes on the frame among
// them. Without unwind tables only -g makes such notes, and it must not change the code. So while
// blocks are laid out, the notes pass for debug labels.

#include "host.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;

extern "C" bool auspex_lays_out_for_size(Function *);

namespace {
template <unsigned From, unsigned To> struct Disguiser final : MachineFunctionPass {
  static inline char ID;
  Disguiser() : MachineFunctionPass(ID) {}
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }
  bool runOnMachineFunction(MachineFunction &MF) override {
    Function &F = MF.getFunction();
    if (F.needsUnwindTableEntry() || !MF.needsFrameMoves() || !auspex_lays_out_for_size(&F))
      return false;
    for (MachineBasicBlock &Block : MF)
      for (MachineInstr &MI : Block.instrs())
        if (MI.getOpcode() == From && MI.getOperand(0).isCFIIndex())
          MI.setDesc(MF.getSubtarget().getInstrInfo()->get(To));
    return true;
  }
};
using Hider = Disguiser<TargetOpcode::CFI_INSTRUCTION, TargetOpcode::DBG_LABEL>;
using Shower = Disguiser<TargetOpcode::DBG_LABEL, TargetOpcode::CFI_INSTRUCTION>;
} // namespace

const void *auspexNoteHidingPass() {
  [[maybe_unused]] static auto *Registered = new RegisterPass<Hider>("auspex-hide-notes", "Auspex frame note hider");
  return &Hider::ID;
}

const void *auspexNoteShowingPass() {
  [[maybe_unused]] static auto *Registered = new RegisterPass<Shower>("auspex-show-notes", "Auspex frame note restorer");
  return &Shower::ID;
}
