// Mends a fault of LLVM's tail merging on RISC-V. A jump to a restore routine does not say which
// registers it loads, so they seem live in a merged return block. LLVM then declares them undefined
// just before each branch to it, even one that tests them, and later drops the value under test.

#include "host.h"
#include "machine_pass.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace {
struct Mender final : AuspexMachinePass<Mender> {
  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!auspex_wants(&MF.getFunction(), AuspexMachineStep::KeepTestedValues))
      return false;
    SmallVector<MachineInstr *> Wrong;
    for (MachineBasicBlock &Block : MF) {
      auto Branch = Block.getFirstTerminator();
      if (Branch == Block.end() || !Branch->isBranch())
        continue;
      for (MachineInstr &MI : reverse(make_range(Block.begin(), Branch))) {
        if (!MI.isImplicitDef() && !MI.isDebugInstr())
          break;
        if (MI.isImplicitDef() && Branch->readsRegister(MI.getOperand(0).getReg(), MF.getSubtarget().getRegisterInfo()))
          Wrong.push_back(&MI);
      }
    }
    for (MachineInstr *MI : Wrong)
      MI->eraseFromParent();
    return !Wrong.empty();
  }
};
} // namespace

const void *auspexTailMendingPass() { return auspexRegistered<Mender>("auspex-mend-tails", "Auspex mending of merged tails"); }
