// Tells the register allocator that every block runs once. It then places spills, reloads and
// copies by how many there are, and not by how often they would run.

#include "expose.h"
#include "host.h"
#include "machine_pass.h"
#include "llvm/Analysis/BlockFrequencyInfoImpl.h"
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"

using namespace llvm;

namespace {
// LLVM has no setter for the frequency of a machine block.
struct TableTag {};
auto member(TableTag);
template struct Expose<TableTag, &MachineBlockFrequencyInfo::MBFI>;

struct Leveller final : AuspexMachinePass<Leveller, MachineBlockFrequencyInfoWrapperPass> {
  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!auspex_wants(&MF.getFunction(), AuspexMachineStep::LevelFrequencies))
      return false;
    MachineBlockFrequencyInfo &Frequencies = getAnalysis<MachineBlockFrequencyInfoWrapperPass>().getMBFI();
    BlockFrequency Once = Frequencies.getEntryFreq();
    for (MachineBasicBlock &Block : MF)
      (Frequencies.*member(TableTag()))->setBlockFreq(&Block, Once);
    return false;
  }
};
} // namespace

const void *auspexLevellingPass() { return auspexRegistered<Leveller>("auspex-level", "Auspex block frequency levelling"); }
