// Lets Rust give values other registers, after the allocator has run and before its choices are
// written into the code. LLVM's own test of interference checks every change.

#include "host.h"
#include "listing.h"
#include "machine_pass.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRegMatrix.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

struct AuspexAllocation {
  MachineFunction &MF;
  LiveIntervals &LIS;
  VirtRegMap &VRM;
  LiveRegMatrixWrapperLegacy &Matrix;
  // For each physical register, the encoding of the general register that it is, or is a part of.
  std::vector<int8_t> Colours;
};

// Mirrored in src/allocation.rs.
struct AuspexMove {
  uint32_t Value, Colour;
};

extern "C" void auspex_reassign_registers(AuspexAllocation *, Function *);

namespace {
struct Reassigner final : AuspexMachinePass<Reassigner, LiveIntervalsWrapperPass, VirtRegMapWrapperLegacy, LiveRegMatrixWrapperLegacy> {
  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!auspex_wants(&MF.getFunction(), AuspexMachineStep::ReassignRegisters) || MF.getProperties().hasFailedRegAlloc())
      return false;
    AuspexAllocation Allocation{MF, getAnalysis<LiveIntervalsWrapperPass>().getLIS(),
                                getAnalysis<VirtRegMapWrapperLegacy>().getVRM(),
                                getAnalysis<LiveRegMatrixWrapperLegacy>(), {}};
    auspex_reassign_registers(&Allocation, &MF.getFunction());
    return false;
  }
};

// The register of that colour which the allocator itself could have given the value, if any.
MCRegister candidate(AuspexAllocation &A, Register Value, int Colour) {
  const MachineRegisterInfo &MRI = A.MF.getRegInfo();
  for (MCPhysReg Physical : MRI.getRegClass(Value)->getRawAllocationOrder(A.MF))
    if (A.Colours[Physical] == Colour && !MRI.isReserved(Physical))
      return Physical;
  return {};
}

using Assignment = SmallVector<std::pair<Register, MCRegister>, 0>;

// From an empty matrix, because the allocator's last steps edit live ranges without telling it.
// Stops at the first of Checked that does not fit.
bool assign(AuspexAllocation &A, const Assignment &Trusted, const Assignment &Checked) {
  A.Matrix.releaseMemory();
  LiveRegMatrix &Matrix = A.Matrix.getLRM();
  Matrix.invalidateVirtRegs();
  for (auto [Value, Physical] : concat<const Assignment::value_type>(Trusted, Checked))
    if (A.VRM.hasPhys(Value))
      A.VRM.clearVirt(Value);
  for (auto [Value, Physical] : Trusted)
    Matrix.assign(A.LIS.getInterval(Value), Physical);
  for (auto [Value, Physical] : Checked) {
    if (!Physical || Matrix.checkInterference(A.LIS.getInterval(Value), Physical) != LiveRegMatrix::IK_Free)
      return false;
    Matrix.assign(A.LIS.getInterval(Value), Physical);
  }
  return true;
}
} // namespace

const void *auspexAllocationPass() { return auspexRegistered<Reassigner>("auspex-reassign", "Auspex register reassignment"); }

extern "C" {
MachineFunction *auspex_allocation_code(AuspexAllocation *A) { return &A->MF; }

void auspex_allocation_list(AuspexAllocation *A, AuspexSink Append, void *To) {
  auspex_code_list(&A->MF, &A->VRM, Append, To);
}

const char *auspex_allocation_opcode_name(AuspexAllocation *A, unsigned Opcode) {
  return A->MF.getSubtarget().getInstrInfo()->getName(Opcode).data();
}

// Colours are the registers of the class with this name.
void auspex_allocation_paint(AuspexAllocation *A, const char *ClassName) {
  const TargetRegisterInfo &Registers = *A->MF.getSubtarget().getRegisterInfo();
  A->Colours.assign(Registers.getNumRegs(), -1);
  for (const TargetRegisterClass *Class : Registers.regclasses())
    if (!strcmp(Registers.getRegClassName(Class), ClassName))
      for (MCPhysReg Whole : *Class)
        for (MCPhysReg Part : Registers.subregs_inclusive(Whole))
          A->Colours[Part] = Registers.getEncodingValue(Whole) % 32;
}

// Of a physical register, or of the one that a value has. Negative if there is none.
int auspex_allocation_colour(AuspexAllocation *A, unsigned Number) {
  Register Named = Number;
  return A->Colours[Named.isVirtual() ? A->VRM.getPhys(Named).id() : Number];
}

// Those that the function would have to start saving.
uint32_t auspex_allocation_unsaved_colours(AuspexAllocation *A) {
  const MachineRegisterInfo &MRI = A->MF.getRegInfo();
  uint32_t Colours = 0;
  for (const MCPhysReg *Saved = MRI.getCalleeSavedRegs(); *Saved; ++Saved)
    if (A->Colours[*Saved] >= 0 && !MRI.isPhysRegModified(*Saved))
      Colours |= 1u << A->Colours[*Saved];
  return Colours;
}

// Gives the start and the end of each stretch of code in which the value is live.
void auspex_allocation_segments(AuspexAllocation *A, unsigned Value, void *Context, void (*Add)(void *, int, int)) {
  SlotIndex Zero = A->LIS.getSlotIndexes()->getZeroIndex();
  for (const LiveRange::Segment &Segment : A->LIS.getInterval(Value))
    Add(Context, Zero.distance(Segment.start), Zero.distance(Segment.end));
}

// As far as its class, calls and fixed registers go. Other values are not considered.
bool auspex_allocation_allows(AuspexAllocation *A, unsigned Value, unsigned Colour) {
  MCRegister Physical = candidate(*A, Value, Colour);
  const LiveInterval &Live = A->LIS.getInterval(Value);
  LiveRegMatrix &Matrix = A->Matrix.getLRM();
  return Physical && !Matrix.checkRegMaskInterference(Live, Physical) && !Matrix.checkRegUnitInterference(Live, Physical);
}

// Makes all of the moves, or none.
bool auspex_allocation_move(AuspexAllocation *A, const AuspexMove *Moves, size_t Count) {
  const MachineRegisterInfo &MRI = A->MF.getRegInfo();
  DenseSet<Register> IsMoved;
  Assignment Old, Kept, Moved;
  for (auto [Value, Colour] : ArrayRef(Moves, Count)) {
    IsMoved.insert(Value);
    Moved.emplace_back(Value, candidate(*A, Value, Colour));
  }
  for (unsigned Index : seq(MRI.getNumVirtRegs())) {
    Register Value = Register::index2VirtReg(Index);
    if (MRI.reg_nodbg_empty(Value) || !A->VRM.hasPhys(Value))
      continue;
    Old.emplace_back(Value, A->VRM.getPhys(Value));
    if (!IsMoved.contains(Value))
      Kept.push_back(Old.back());
  }
  if (assign(*A, Kept, Moved))
    return true;
  assign(*A, Old, {});
  return false;
}
}
