// Lets Rust make a constant again near its uses, while each value still has one definition.

#include "host.h"
#include "machine_pass.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

// Mirrored in src/machine.rs.
struct AuspexUse {
  MachineInstr *User;
  uint32_t Operand;
};

extern "C" void auspex_backend_repeat_constants(MachineFunction *, Function *);

namespace {
struct Repeater final : AuspexMachinePass<Repeater> {
  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!auspex_wants(&MF.getFunction(), AuspexMachineStep::RepeatConstants))
      return false;
    auspex_backend_repeat_constants(&MF, &MF.getFunction());
    return true;
  }
};

// How far LLVM looks for the next reader of the flags, and how far back we look for a free place.
constexpr unsigned Horizon = 32;
} // namespace

const void *auspexRepeatingPass() { return auspexRegistered<Repeater>("auspex-repeat", "Auspex repeating of constants"); }

extern "C" {
const char *auspex_machine_name(MachineInstr *MI) {
  return MI->getMF()->getSubtarget().getInstrInfo()->getName(MI->getOpcode()).data();
}

bool auspex_machine_is_call(MachineInstr *MI) { return MI->isCall(); }

// The uses lie in one block, in this order, and none is a phi. False if the flags are not free before the first.
bool auspex_machine_repeat(MachineInstr *Original, const AuspexUse *Uses, size_t Count) {
  MachineFunction &MF = *Original->getMF();
  MachineInstr &First = *Uses->User;
  MachineBasicBlock *Block = First.getParent();
  MachineBasicBlock::iterator Place = First.isTerminator() ? Block->getFirstTerminator() : First;
  auto IsInUse = [&](const MachineOperand &Written) {
    return Written.getReg().isPhysical() &&
           Block->computeRegisterLiveness(MF.getSubtarget().getRegisterInfo(), Written.getReg(), Place, Horizon) !=
               MachineBasicBlock::LQR_Dead;
  };
  for (unsigned Steps = 0; any_of(Original->all_defs(), IsInUse); Steps += !Place->isDebugInstr())
    if (Steps == Horizon || Place == Block->begin() || (--Place)->isPHI() || Place->isLabel())
      return false;

  MachineRegisterInfo &Values = MF.getRegInfo();
  Register Old = Original->getOperand(0).getReg(), New = Values.cloneVirtualRegister(Old);
  MachineInstr *Copy = MF.CloneMachineInstr(Original);
  Copy->getOperand(0).setReg(New);
  Copy->setDebugLoc(First.getDebugLoc());
  for (MachineOperand &Written : Copy->all_defs())
    Written.setIsDead(Written.getReg().isPhysical());
  Block->insert(Place, Copy);
  for (auto [User, Operand] : ArrayRef(Uses, Count))
    User->getOperand(Operand).setReg(New);
  Values.clearKillFlags(New);
  // LLVM would keep a dead tADDframe.
  auto IsUnread = [](const MachineOperand &Written) { return !Written.getReg().isPhysical() || Written.isDead(); };
  if (Values.use_nodbg_empty(Old) && all_of(Original->all_defs(), IsUnread)) {
    Values.markUsesInDebugValueAsUndef(Old);
    Original->eraseFromParent();
  }
  return true;
}
}
