// Lets Rust advise LLVM's greedy register allocator: in which order it takes the live ranges, and
// what each weighs when one is to be evicted. LLVM's own advisors still make every legal check.

#include "host.h"
#include "machine_pass.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegAllocPriorityAdvisor.h"
#include "llvm/CodeGen/RegisterClassInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

// Mirrored in src/ranges.rs.
struct AuspexRange {
  int32_t Length, Reads, Writes, Copies, FixedCopies, Calls, Registers;
  bool IsInOneBlock, IsRepeatable, IsSplit;
};

struct AuspexRangeAdvice {
  float Weight;
  uint32_t Priority;
};

struct AuspexRanges;

extern "C" {
// Null where LLVM's own advice stands.
void *auspex_range_advisor(const AuspexRanges *, Function *);
void auspex_advise_range(void *Advisor, const AuspexRange *, AuspexRangeAdvice *);
void auspex_range_advisor_free(void *Advisor);
}

struct AuspexRanges final : RegAllocPriorityAdvisor {
  MachineFunction &MF;
  std::unique_ptr<RegAllocPriorityAdvisor> Stock;
  void *Advisor;
  // The weight that each range was last given. LLVM works out another when it changes a range.
  mutable DenseMap<Register, float> Given;

  AuspexRanges(MachineFunction &MF, const RAGreedy &RA, SlotIndexes &Indexes)
      : RegAllocPriorityAdvisor(MF, RA, &Indexes), MF(MF), Stock(new DefaultPriorityAdvisor(MF, RA, &Indexes)),
        Advisor(auspex_range_advisor(this, &MF.getFunction())) {}
  ~AuspexRanges() override { auspex_range_advisor_free(Advisor); }

  const LiveInterval &interval(Register Value) const { return LIS->getInterval(Value); }

  SlotIndex start() const { return Indexes->getZeroIndex(); }

  AuspexRange describe(const LiveInterval &Live) const {
    Register Value = Live.reg();
    const TargetInstrInfo &Instructions = *MF.getSubtarget().getInstrInfo();
    AuspexRange Range{};
    Range.Length = Live.getSize() / SlotIndex::InstrDist;
    Range.Registers = RegClassInfo.getNumAllocatableRegs(MRI->getRegClass(Value));
    Range.IsInOneBlock = Live.empty() || LIS->intervalIsInOneMBB(Live);
    Range.IsSplit = VRM->getOriginal(Value) != Value;
    Range.IsRepeatable = true;
    for (const MachineOperand &Operand : MRI->reg_nodbg_operands(Value)) {
      const MachineInstr &MI = *Operand.getParent();
      ++(Operand.isDef() ? Range.Writes : Range.Reads);
      if (MI.isCopy())
        ++(MI.getOperand(Operand.isDef()).getReg().isPhysical() ? Range.FixedCopies : Range.Copies);
      if (Operand.isDef())
        Range.IsRepeatable &= Instructions.isTriviallyReMaterializable(MI);
    }
    ArrayRef<SlotIndex> Calls = LIS->getRegMaskSlots();
    for (const LiveRange::Segment &Segment : Live)
      Range.Calls += std::max<ptrdiff_t>(0, lower_bound(Calls, Segment.end) - upper_bound(Calls, Segment.start));
    return Range;
  }

  // LLVM asks each time that it queues a range, which is after it has weighed it.
  unsigned getPriority(const LiveInterval &Live) const override {
    AuspexRangeAdvice Advice{Live.weight(), Stock->getPriority(Live)};
    if (!Advisor || !Live.isSpillable())
      return Advice.Priority;
    AuspexRange Range = describe(Live);
    auspex_advise_range(Advisor, &Range, &Advice);
    auto [Last, IsNew] = Given.try_emplace(Live.reg());
    if (IsNew || Last->second != Live.weight())
      LIS->getInterval(Live.reg()).setWeight(Last->second = Advice.Weight);
    return Advice.Priority;
  }
};

namespace {
struct Source final : RegAllocPriorityAdvisorProvider {
  Source() : RegAllocPriorityAdvisorProvider(AdvisorMode::Default) {}
  std::unique_ptr<RegAllocPriorityAdvisor> getAdvisor(const MachineFunction &MF, const RAGreedy &RA, SlotIndexes &Indexes) override {
    return std::make_unique<AuspexRanges>(const_cast<MachineFunction &>(MF), RA, Indexes);
  }
};

struct Analysis final : RegAllocPriorityAdvisorAnalysisLegacy {
  Analysis() : RegAllocPriorityAdvisorAnalysisLegacy(AdvisorMode::Default) { Provider = std::make_unique<Source>(); }
};
} // namespace

Pass *createAuspexRangeAdvice() { return new Analysis; }

extern "C" {
MachineFunction *auspex_ranges_code(const AuspexRanges *Ranges) { return &Ranges->MF; }

// Value is a virtual register that an instruction names.
AuspexRange auspex_ranges_describe(const AuspexRanges *Ranges, unsigned Value) { return Ranges->describe(Ranges->interval(Value)); }

void auspex_ranges_segments(const AuspexRanges *Ranges, unsigned Value, void *Context, void (*Add)(void *, int, int)) {
  for (const LiveRange::Segment &Segment : Ranges->interval(Value))
    Add(Context, Ranges->start().distance(Segment.start), Ranges->start().distance(Segment.end));
}
}
