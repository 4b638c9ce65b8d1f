// LLVM's layout for size weighs a block by its instructions, and counts notes on the frame among
// them. Without unwind tables only -g makes such notes, and it must not change the code. So while
// blocks are laid out, the notes pass for debug labels.

#include "host.h"
#include "machine_pass.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace {
template <unsigned From, unsigned To> struct Disguiser final : AuspexMachinePass<Disguiser<From, To>> {
  bool runOnMachineFunction(MachineFunction &MF) override {
    Function &F = MF.getFunction();
    if (F.needsUnwindTableEntry() || !MF.needsFrameMoves() || !auspex_wants(&F, AuspexMachineStep::HideFrameNotes))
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

const void *auspexNoteHidingPass() { return auspexRegistered<Hider>("auspex-hide-notes", "Auspex frame note hider"); }

const void *auspexNoteShowingPass() { return auspexRegistered<Shower>("auspex-show-notes", "Auspex frame note restorer"); }
