// Lets Rust read and edit machine code, after registers, frames and block order are final.

#include "host.h"
#include "machine_pass.h"
#include "llvm/CodeGen/LiveRegUnits.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCFixup.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

// Mirrored in src/machine.rs.
enum class AuspexOperandKind : uint32_t { Register, Immediate, Global, External, Label, Other };

struct AuspexOperand {
  AuspexOperandKind Kind;
  uint32_t Flags;
  int64_t Number;
  const void *Symbol;
};

struct AuspexInstructionFacts {
  uint32_t Opcode, Operands;
  bool IsForDebugger, EmitsNothing, IsFrameNote, StartsBlock, BuildsFrame, HasExtras, IsPseudo, HasEffects;
};

struct AuspexBackEnd {
  Module &M;
  MachineModuleInfo &MMI;
  const TargetMachine &TM;
  std::unique_ptr<MCCodeEmitter> Encoder;
};

static_assert(sizeof(AuspexOperand) == 24 && sizeof(AuspexInstructionFacts) == 16);

extern "C" bool auspex_share_code(AuspexBackEnd *, Module *);

namespace {
struct Sharer final : ModulePass {
  static inline char ID;
  Sharer() : ModulePass(ID) {}
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<MachineModuleInfoWrapperPass>();
    Usage.setPreservesAll();
  }
  bool runOnModule(Module &M) override {
    MachineModuleInfo &MMI = getAnalysis<MachineModuleInfoWrapperPass>().getMMI();
    // With IPRA, the passes before this one never visit a function that nothing refers to.
    for (Function &F : M)
      if (!F.isDeclaration() && F.hasLocalLinkage() && !MMI.getMachineFunction(F)) {
        F.deleteBody();
        F.setComdat(nullptr);
      }
    const TargetMachine &TM = MMI.getTarget();
    AuspexBackEnd BackEnd{M, MMI, TM, {}};
    BackEnd.Encoder.reset(TM.getTarget().createMCCodeEmitter(*TM.getMCInstrInfo(), MMI.getContext()));
    return auspex_share_code(&BackEnd, &M);
  }
};

// The x86 back end adds its retpoline thunks late, and counts on instruction selection to give each
// a block. Behind a module pass, that has already run.
struct ThunkStarter final : AuspexMachinePass<ThunkStarter> {
  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!MF.empty())
      return false;
    MF.push_back(MF.CreateMachineBasicBlock());
    MF.getRegInfo().freezeReservedRegs();
    return true;
  }
};

MachineInstr *build(MachineFunction &MF, DebugLoc Location, unsigned Opcode, ArrayRef<AuspexOperand> Operands) {
  const MCInstrDesc &Description = MF.getSubtarget().getInstrInfo()->get(Opcode);
  MachineInstrBuilder Built = BuildMI(MF, Location, Description);
  for (auto [Index, Operand] : enumerate(Operands))
    if (Operand.Kind == AuspexOperandKind::Register)
      Built.addReg(Operand.Number, getDefRegState(Index < Description.getNumDefs()));
    else if (Operand.Kind == AuspexOperandKind::Immediate)
      Built.addImm(Operand.Number);
    else if (Operand.Kind == AuspexOperandKind::Global)
      Built.addGlobalAddress(static_cast<const GlobalValue *>(Operand.Symbol), Operand.Number, Operand.Flags);
    else if (Operand.Kind == AuspexOperandKind::External)
      Built.addExternalSymbol(MF.createExternalSymbolName(static_cast<const char *>(Operand.Symbol)), Operand.Flags);
    else
      Built.addSym(static_cast<MCSymbol *>(const_cast<void *>(Operand.Symbol)), Operand.Flags);
  return Built;
}

void note(MachineFunction &MF, const MCCFIInstruction &Note) {
  const MCInstrDesc &Description = MF.getSubtarget().getInstrInfo()->get(TargetOpcode::CFI_INSTRUCTION);
  BuildMI(&MF.back(), DebugLoc(), Description).addCFIIndex(MF.addFrameInst(Note));
}
} // namespace

const void *auspexSharingPass() { return auspexRegistered<Sharer>("auspex-share", "Auspex sharing of machine code"); }

const void *auspexThunkPass() { return auspexRegistered<ThunkStarter>("auspex-start-thunks", "Auspex thunk starter"); }

extern "C" {
bool auspex_backend_has_function_sections(AuspexBackEnd *BackEnd) { return BackEnd->TM.getFunctionSections(); }

// Whether a call reaches any function, and nothing keeps a map of the code's blocks or calls.
bool auspex_backend_is_plain(AuspexBackEnd *BackEnd) {
  const TargetMachine &TM = BackEnd->TM;
  return is_contained({CodeModel::Small, CodeModel::Medium}, TM.getCodeModel()) &&
         TM.getBBSectionsType() == BasicBlockSection::None &&
         !TM.Options.BBAddrMap && !TM.Options.EnableMachineFunctionSplitter && !TM.Options.EmitCallGraphSection &&
         !TM.Options.GuaranteedTailCallOpt;
}

unsigned auspex_backend_registers(AuspexBackEnd *BackEnd) { return BackEnd->TM.getMCRegisterInfo()->getNumRegs(); }

unsigned auspex_backend_opcodes(AuspexBackEnd *BackEnd) { return BackEnd->TM.getMCInstrInfo()->getNumOpcodes(); }

const char *auspex_backend_opcode_name(AuspexBackEnd *BackEnd, unsigned Opcode) {
  return BackEnd->TM.getMCInstrInfo()->getName(Opcode).data();
}

const char *auspex_backend_register_name(AuspexBackEnd *BackEnd, unsigned Register) {
  return BackEnd->TM.getMCRegisterInfo()->getName(Register);
}

// For an instruction that is not a pseudo-instruction. A symbol counts as a far address.
size_t auspex_backend_encoded_bytes(AuspexBackEnd *BackEnd, unsigned Opcode, const AuspexOperand *Operands, size_t Count) {
  MCInst Lowered;
  Lowered.setOpcode(Opcode);
  for (const AuspexOperand &Operand : ArrayRef(Operands, Count))
    if (Operand.Kind == AuspexOperandKind::Register)
      Lowered.addOperand(MCOperand::createReg(Operand.Number));
    else
      Lowered.addOperand(MCOperand::createImm(Operand.Kind == AuspexOperandKind::Immediate ? Operand.Number : 1 << 20));
  SmallString<16> Bytes;
  SmallVector<MCFixup, 2> Fixups;
  BackEnd->Encoder->encodeInstruction(Lowered, Bytes, Fixups, *BackEnd->TM.getMCSubtargetInfo());
  return Bytes.size();
}

MCSymbol *auspex_backend_label(AuspexBackEnd *BackEnd, Function *F) { return BackEnd->TM.getSymbol(F); }

MachineFunction *auspex_backend_code(AuspexBackEnd *BackEnd, Function *F) { return BackEnd->MMI.getMachineFunction(*F); }

// F is new, and gets no instructions but those appended from here on.
MachineFunction *auspex_backend_add_code(AuspexBackEnd *BackEnd, Function *F, bool OwnSection) {
  if (OwnSection && !F->hasComdat())
    F->setSection((".text." + F->getName()).str());
  MachineFunction &MF = BackEnd->MMI.getOrCreateMachineFunction(*F);
  MF.getProperties().resetIsSSA().resetTracksLiveness().setNoPHIs().setNoVRegs().setTracksDebugUserValues();
  MF.getRegInfo().freezeReservedRegs();
  return &MF;
}

// Only a function that makes no calls keeps anything below the stack pointer.
bool auspex_code_may_use_red_zone(MachineFunction *MF) {
  const MachineFrameInfo &Frame = MF->getFrameInfo();
  return !Frame.adjustsStack() && !MF->getFunction().hasFnAttribute(Attribute::NoRedZone) &&
         any_of(seq(Frame.getObjectIndexEnd()), [&](int Index) { return !Frame.isDeadObjectIndex(Index); });
}

// Gives each instruction after which none of the registers holds anything.
void auspex_code_where_dead(MachineFunction *MF, const unsigned *Registers, size_t Count, void *To,
                            void (*Add)(void *, MachineInstr *)) {
  for (MachineBasicBlock &Block : *MF) {
    LiveRegUnits Live(*MF->getSubtarget().getRegisterInfo());
    Live.addLiveOuts(Block);
    for (MachineInstr &MI : reverse(Block)) {
      if (all_of(ArrayRef(Registers, Count), [&](unsigned Register) { return Live.available(Register); }))
        Add(To, &MI);
      if (!MI.isDebugInstr())
        Live.stepBackward(MI);
      // A jump to a routine that restores them, though it does not say so.
      if (MI.isReturn() && MI.isCall() && MI.getFlag(MachineInstr::FrameDestroy))
        for (unsigned Register : ArrayRef(Registers, Count))
          Live.removeReg(Register);
    }
  }
}

unsigned auspex_code_stack_alignment(MachineFunction *MF) {
  return MF->getSubtarget().getFrameLowering()->getStackAlign().value();
}

// -fstack-usage and .stack_sizes add this to the frame's size, from which debug information also
// takes its offsets. Nothing else reads it.
void auspex_code_report_stack(MachineFunction *MF, uint64_t Bytes) {
  MF->getFrameInfo().setUnsafeStackSize(MF->getFrameInfo().getUnsafeStackSize() + Bytes);
}

bool auspex_code_has_section_prefix(MachineFunction *MF) { return MF->getFunction().getSectionPrefix().has_value(); }

// The first instruction if Previous is null.
MachineInstr *auspex_code_next(MachineFunction *MF, MachineInstr *Previous) {
  if (Previous && Previous->getNextNode())
    return Previous->getNextNode();
  for (auto Block = Previous ? std::next(Previous->getParent()->getIterator()) : MF->begin(); Block != MF->end(); ++Block)
    if (!Block->empty())
      return &Block->instr_front();
  return nullptr;
}

// Later passes combine and move instructions, but never across the start of a block.
MCSymbol *auspex_code_start_block(MachineFunction *MF) {
  MachineBasicBlock *Block = MF->CreateMachineBasicBlock();
  if (!MF->empty() && MF->back().getFirstTerminator() == MF->back().end())
    MF->back().addSuccessor(Block);
  MF->push_back(Block);
  MCSymbol *Label = MF->getContext().createTempSymbol();
  BuildMI(Block, DebugLoc(), MF->getSubtarget().getInstrInfo()->get(TargetOpcode::ANNOTATION_LABEL)).addSym(Label);
  return Label;
}

void auspex_code_append(MachineFunction *MF, unsigned Opcode, const AuspexOperand *Operands, size_t Count) {
  MF->back().push_back(build(*MF, DebugLoc(), Opcode, ArrayRef(Operands, Count)));
}

void auspex_code_note_frame_size(MachineFunction *MF, int64_t Bytes) {
  note(*MF, MCCFIInstruction::cfiDefCfaOffset(nullptr, Bytes));
}

// An offset of zero says that the register holds its caller's value again.
void auspex_code_note_register(MachineFunction *MF, unsigned Register, int64_t Offset) {
  unsigned Number = MF->getTarget().getMCRegisterInfo()->getDwarfRegNum(Register, true);
  note(*MF, Offset ? MCCFIInstruction::createOffset(nullptr, Number, Offset) : MCCFIInstruction::createRestore(nullptr, Number));
}

AuspexInstructionFacts auspex_machine_facts(MachineInstr *MI) {
  return {MI->getOpcode(),
          MI->getNumExplicitOperands(),
          MI->isDebugInstr(),
          MI->isDebugInstr() || MI->isKill() || MI->isImplicitDef(),
          MI->isCFIInstruction(),
          !MI->getPrevNode(),
          MI->getFlag(MachineInstr::FrameSetup),
          MI->isBundled() || MI->getPreInstrSymbol() || MI->getPostInstrSymbol() || MI->getHeapAllocMarker() ||
              MI->getPCSections() || MI->getCFIType() || MI->getFlag(MachineInstr::NoMerge),
          MI->isPseudo(),
          MI->hasUnmodeledSideEffects()};
}

// Null for a block that the back end has made.
const BasicBlock *auspex_machine_source_block(MachineInstr *MI) { return MI->getParent()->getBasicBlock(); }

// The implicit ones too.
unsigned auspex_machine_operand_count(MachineInstr *MI) { return MI->getNumOperands(); }

AuspexOperand auspex_machine_operand(MachineInstr *MI, unsigned Index) {
  const MachineOperand &Operand = MI->getOperand(Index);
  if (Operand.isReg())
    return {AuspexOperandKind::Register, 0, Operand.getReg().id(), nullptr};
  if (Operand.isImm())
    return {AuspexOperandKind::Immediate, 0, Operand.getImm(), nullptr};
  if (Operand.isGlobal())
    return {AuspexOperandKind::Global, Operand.getTargetFlags(), Operand.getOffset(), Operand.getGlobal()};
  if (Operand.isSymbol() && !Operand.getOffset())
    return {AuspexOperandKind::External, Operand.getTargetFlags(), 0, Operand.getSymbolName()};
  return {AuspexOperandKind::Other, 0, 0, nullptr};
}

// The stack object that it names. False if there is none.
bool auspex_machine_slot(MachineInstr *MI, int *Slot) {
  auto Found = find_if(MI->operands(), [](const MachineOperand &Operand) { return Operand.isFI(); });
  if (Found != MI->operands_end())
    *Slot = Found->getIndex();
  return Found != MI->operands_end();
}

// As the target reckons it, which on x86 is not at all.
unsigned auspex_machine_bytes(MachineInstr *MI) {
  return MI->getMF()->getSubtarget().getInstrInfo()->getInstSizeInBytes(*MI);
}

void auspex_machine_redirect(MachineInstr *MI, MCSymbol *Label) {
  for (MachineOperand &Operand : MI->explicit_operands())
    if (Operand.isSymbol() || Operand.isGlobal())
      Operand.ChangeToMCSymbol(Label, Operand.getTargetFlags());
}

// Where it has shrunk a frame's range, LLVM leaves a dead jump behind the one that restores.
void auspex_machine_end_block(MachineInstr *MI) {
  MachineBasicBlock &Block = *MI->getParent();
  if (MI->isReturn() && Block.back().isUnconditionalBranch()) {
    Block.back().eraseFromParent();
    Block.removeSuccessor(Block.succ_begin());
  }
}

// The new instruction is a part of the same prologue or epilogue. A return takes over the results,
// and follows a note that the frame is gone.
void auspex_machine_insert(MachineInstr *MI, unsigned Opcode, const AuspexOperand *Operands, size_t Count) {
  MachineFunction &MF = *MI->getMF();
  MachineInstr *New = build(MF, MI->getDebugLoc(), Opcode, ArrayRef(Operands, Count));
  if (New->isReturn())
    New->copyImplicitOps(MF, *MI);
  else
    New->setFlags(MI->getFlags());
  if (New->isReturn() && MF.needsFrameMoves())
    BuildMI(*MI->getParent(), MI, DebugLoc(), MF.getSubtarget().getInstrInfo()->get(TargetOpcode::CFI_INSTRUCTION))
        .addCFIIndex(MF.addFrameInst(MCCFIInstruction::cfiDefCfaOffset(nullptr, 0)))
        .setMIFlag(MachineInstr::FrameDestroy);
  MI->getParent()->insert(MI, New);
}

void auspex_machine_erase(MachineInstr *MI) { MI->eraseFromParent(); }

// The new instruction stands where the last old one stood, and reads and writes what they all did.
void auspex_machine_replace(MachineInstr **Old, size_t OldCount, MachineInstr *Last, unsigned Opcode,
                            const AuspexOperand *Operands, size_t Count) {
  MachineFunction &MF = *Last->getMF();
  MachineInstrBuilder New(MF, build(MF, Last->getDebugLoc(), Opcode, ArrayRef(Operands, Count)));
  Last->getParent()->insert(Last, New);
  const TargetRegisterInfo &Registers = *MF.getSubtarget().getRegisterInfo();
  SmallVector<Register> Written;
  // What only tells LLVM about liveness goes with the instructions around it.
  SmallVector<MachineInstr *> Gone;
  for (MachineInstr *MI = Old[0], **Next = Old; Next != Old + OldCount; MI = MI->getNextNode())
    if (MI == *Next)
      Gone.push_back(*Next++);
    else if (MI->isKill() || MI->isImplicitDef())
      Gone.push_back(MI);
  for (MachineInstr *MI : Gone) {
    for (const MachineOperand &Use : MI->all_uses()) {
      auto Covers = [&](Register Whole) { return Registers.isSubRegisterEq(Whole, Use.getReg()); };
      if (Use.getReg() && Use.readsReg() && none_of(Written, Covers))
        New.addReg(Use.getReg(), RegState::Implicit);
    }
    for (const MachineOperand &Operand : MI->operands())
      if (Operand.isRegMask())
        New.addRegMask(Operand.getRegMask());
      else if (Operand.isReg() && Operand.isDef())
        New.addReg(Written.emplace_back(Operand.getReg()), RegState::ImplicitDefine);
    if (MI->shouldUpdateAdditionalCallInfo())
      MF.eraseAdditionalCallInfo(MI);
    MI->eraseFromParent();
  }
}
}
