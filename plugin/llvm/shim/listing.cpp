// Writes a function's machine code as JSON, for the checkers in policy/src/check. They see nothing
// else, and the transformations never see this.

#include "listing.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/MC/MCSymbol.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {
class Lister {
  const MachineFunction &MF;
  const VirtRegMap *VRM;
  const TargetRegisterInfo &Registers;
  json::OStream Out;
  BitVector Named;
  SmallVector<const uint32_t *> Masks;

  StringRef name(MCRegister Physical) {
    Named.set(Physical.id());
    return Registers.getName(Physical);
  }

  MCRegister physical(const MachineOperand &Operand) {
    Register Held = Operand.getReg();
    MCRegister Whole = !Held.isVirtual() ? Held.asMCReg() : VRM ? VRM->getPhys(Held) : MCRegister();
    return Whole && Operand.getSubReg() ? Registers.getSubReg(Whole, Operand.getSubReg()) : Whole;
  }

  // A temporary label has no name in an object file.
  static std::string name(const MCSymbol *Symbol) {
    return Symbol->isTemporary() ? formatv("label {0}", Symbol).str() : Symbol->getName().str();
  }

  void symbol(const std::string &Name, int64_t Offset, unsigned Flags) {
    Out.attributeObject("Symbol", [&] {
      Out.attribute("name", Name);
      Out.attribute("offset", Offset);
      Out.attribute("flags", Flags);
    });
  }

  void operand(const MachineOperand &Operand) {
    if (Operand.isReg() && Operand.getReg().isVirtual() && !VRM)
      return Out.attribute("Value", Operand.getReg().id());
    if (Operand.isReg())
      return Out.attribute("Register", name(physical(Operand)));
    if (Operand.isImm())
      return Out.attribute("Number", Operand.getImm());
    if (Operand.isGlobal())
      return symbol(name(MF.getTarget().getSymbol(Operand.getGlobal())), Operand.getOffset(), Operand.getTargetFlags());
    if (Operand.isSymbol())
      return symbol(Operand.getSymbolName(), Operand.getOffset(), Operand.getTargetFlags());
    if (Operand.isMCSymbol())
      return symbol(name(Operand.getMCSymbol()), Operand.getOffset(), Operand.getTargetFlags());
    Out.attribute("Other", uint64_t(hash_value(Operand)));
  }

  void access(const MachineOperand &Operand) {
    Out.object([&] {
      Out.attribute("register", name(physical(Operand)));
      if (Operand.getReg().isVirtual()) {
        Out.attribute("value", Operand.getReg().id());
        Out.attribute("is_early", Operand.isEarlyClobber());
        Out.attribute("keeps_the_rest", Operand.isDef() && Operand.readsReg());
      }
    });
  }

  void note(unsigned Index) {
    const MCCFIInstruction &Note = MF.getFrameInstructions()[Index];
    auto Register = [&] { return name(Registers.getLLVMRegNum(Note.getRegister(), true).value_or(MCRegister())); };
    switch (Note.getOperation()) {
    case MCCFIInstruction::OpDefCfa:
      return Out.attribute("Frame", json::Array{Register(), Note.getOffset()});
    case MCCFIInstruction::OpDefCfaRegister:
      return Out.attribute("Base", Register());
    case MCCFIInstruction::OpDefCfaOffset:
      return Out.attribute("Size", Note.getOffset());
    case MCCFIInstruction::OpAdjustCfaOffset:
      return Out.attribute("Grow", Note.getOffset());
    case MCCFIInstruction::OpOffset:
      return Out.attribute("Saved", json::Array{Register(), Note.getOffset()});
    case MCCFIInstruction::OpRestore:
      return Out.attribute("Restored", Register());
    default:
      return Out.attribute("Other", Index);
    }
  }

  void flag(StringRef Name, bool IsSet) {
    if (IsSet)
      Out.attribute(Name, true);
  }

  void instruction(const MachineInstr &MI) {
    if (MI.isCFIInstruction())
      return Out.attributeObject("note", [&] { note(MI.getOperand(0).getCFIIndex()); });
    Out.attribute("name", MF.getSubtarget().getInstrInfo()->getName(MI.getOpcode()));
    Out.attributeArray("operands", [&] {
      for (const MachineOperand &Operand : MI.explicit_operands())
        if (!Operand.isRegMask())
          Out.object([&] { operand(Operand); });
    });
    Out.attributeArray("reads", [&] {
      for (const MachineOperand &Operand : MI.all_uses())
        if (Operand.readsReg() && physical(Operand))
          access(Operand);
    });
    Out.attributeArray("writes", [&] {
      for (const MachineOperand &Operand : MI.all_defs())
        if (physical(Operand) || (!VRM && Operand.getReg().isVirtual()))
          access(Operand);
    });
    for (const MachineOperand &Operand : MI.operands())
      if (Operand.isRegMask()) {
        if (!is_contained(Masks, Operand.getRegMask()))
          Masks.push_back(Operand.getRegMask());
        Out.attribute("mask", find(Masks, Operand.getRegMask()) - Masks.begin());
        break;
      }
    // As the writer of call-site tables judges a call.
    auto IsFunction = [](const MachineOperand &It) { return It.isGlobal() && isa<Function>(It.getGlobal()); };
    auto Callees = to_vector(make_filter_range(MI.operands(), IsFunction));
    flag("may_throw", MI.isCall() && !(Callees.size() == 1 && cast<Function>(Callees[0].getGlobal())->doesNotThrow()));
    flag("is_call", MI.isCall(MachineInstr::IgnoreBundle));
    flag("is_return", MI.isReturn(MachineInstr::IgnoreBundle));
    flag("is_barrier", MI.isBarrier(MachineInstr::IgnoreBundle));
    flag("is_label", MI.isLabel());
    flag("has_effects", MI.hasUnmodeledSideEffects() || MI.isCall() || MI.mayStore() ||
                            (MI.mayLoad() && !MI.isDereferenceableInvariantLoad()));
    flag("is_void", MI.isKill() || MI.isImplicitDef());
    flag("builds_frame", MI.getFlag(MachineInstr::FrameSetup));
    flag("ends_frame", MI.getFlag(MachineInstr::FrameDestroy));
  }

  void block(const MachineBasicBlock &Block, const DenseMap<const MachineBasicBlock *, unsigned> &Places) {
    Out.attributeArray("successors", [&] {
      for (const MachineBasicBlock *Next : Block.successors())
        Out.value(Places.lookup(Next));
    });
    Out.attributeArray("instructions", [&] {
      for (const MachineInstr &MI : Block.instrs())
        if (!MI.isDebugInstr())
          Out.object([&] { instruction(MI); });
    });
  }

  void header() {
    const Function &F = MF.getFunction();
    const MachineFrameInfo &Frame = MF.getFrameInfo();
    Out.attribute("name", name(MF.getTarget().getSymbol(&F)));
    Out.attribute("section", F.getSection());
    Out.attribute("group", F.hasComdat() ? F.getComdat()->getName() : "");
    flag("is_local", F.hasLocalLinkage());
    flag("has_unwind_table", F.hasUWTable());
    Out.attributeObject("attributes", [&] {
      for (Attribute Each : F.getAttributes().getFnAttrs())
        if (Each.isStringAttribute())
          Out.attribute(Each.getKindAsString(), Each.getValueAsString());
    });
    Out.attribute("frame_bytes", Frame.getStackSize());
    Out.attribute("reported_bytes", Frame.getStackSize() + Frame.getUnsafeStackSize());
    Out.attributeObject("saved", [&] {
      for (const CalleeSavedInfo &Saved : Frame.getCalleeSavedInfo())
        if (!Saved.isSpilledToReg())
          Out.attribute(name(Saved.getReg()), Frame.getObjectOffset(Saved.getFrameIdx()));
    });
  }

  void tables() {
    Out.attributeArray("masks", [&] {
      for (const uint32_t *Mask : Masks)
        Out.array([&] {
          for (unsigned Kept : seq(1u, Registers.getNumRegs()))
            if (!MachineOperand::clobbersPhysReg(Mask, Kept))
              Out.value(name(Kept));
        });
    });
    Out.attributeObject("units", [&] {
      for (unsigned Physical : Named.set_bits())
        if (Physical)
          Out.attributeArray(Registers.getName(Physical), [&] {
            for (auto Unit : Registers.regunits(Physical))
              Out.value(unsigned(Unit));
          });
    });
  }

public:
  Lister(const MachineFunction &MF, const VirtRegMap *VRM, raw_ostream &Stream)
      : MF(MF), VRM(VRM), Registers(*MF.getSubtarget().getRegisterInfo()), Out(Stream), Named(Registers.getNumRegs()) {}

  void list() {
    DenseMap<const MachineBasicBlock *, unsigned> Places;
    for (const MachineBasicBlock &Block : MF)
      Places.try_emplace(&Block, Places.size());
    Out.object([&] {
      header();
      Out.attributeArray("blocks", [&] {
        for (const MachineBasicBlock &Block : MF)
          Out.object([&] { block(Block, Places); });
      });
      tables();
    });
  }
};
} // namespace

extern "C" {
void auspex_code_list(const MachineFunction *MF, const VirtRegMap *VRM, AuspexSink Append, void *To) {
  std::string Text;
  raw_string_ostream Stream(Text);
  Lister(*MF, VRM, Stream).list();
  Append(To, Text.data(), Text.size());
}

// Prints what is wrong.
bool auspex_code_is_broken(MachineFunction *MF) {
  // RISC-V declares its call to a save routine a barrier, which the verifier refuses at a block's end.
  SmallVector<MachineInstr *> Padding;
  for (MachineBasicBlock &Block : *MF)
    if (!Block.empty() && Block.back().isBarrier() && Block.back().getFlag(MachineInstr::FrameSetup))
      Padding.push_back(BuildMI(&Block, DebugLoc(), MF->getSubtarget().getInstrInfo()->get(TargetOpcode::KILL)));
  bool IsValid = MF->verify(static_cast<Pass *>(nullptr), "Auspex", &errs(), /*AbortOnError=*/false);
  for (MachineInstr *MI : Padding)
    MI->eraseFromParent();
  return !IsValid;
}
}
