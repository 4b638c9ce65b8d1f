// Lets Rust steer code generation one function at a time, through the gate that LLVM's optional
// passes ask before they run, and through LLVM's global options.

#include "host.h"
#include "machine_pass.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/BasicAliasAnalysis.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/RegisterUsageInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

extern "C" {
bool auspex_backend_begin(Module *, bool HoldsCode);
void auspex_backend_enter(Module *, Function *);
bool auspex_backend_skips(Module *, const char *Pass, size_t Length);
bool auspex_backend_holds_code(TargetMachine *);
const char *auspex_backend_trusted_classes(Function *);
void auspex_backend_inspect(MachineFunction *, Function *);
void auspex_backend_end(Module *);
}

// Only clang has it.
__attribute__((weak)) void clangMarker() asm("_ZN5clang17noteBottomOfStackEb");

namespace {
class Gate final : public ImmutablePass, OptPassGate {
  bool HoldsCode;
  Module *Steered = nullptr;
  OptPassGate *Previous = nullptr;

  StringRef getPassName() const override { return "Auspex gate"; }
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef Pass, StringRef Unit) const override {
    if (Previous->isEnabled() && !Previous->shouldRunPass(Pass, Unit))
      return false;
    if (Unit.consume_front("function ("))
      auspex_backend_enter(Steered, Steered->getFunction(Unit.drop_back()));
    return !auspex_backend_skips(Steered, Pass.data(), Pass.size());
  }
  bool doInitialization(Module &M) override {
    if (auspex_backend_begin(&M, HoldsCode)) {
      Steered = &M;
      Previous = &M.getContext().getOptPassGate();
      M.getContext().setOptPassGate(*this);
    }
    return false;
  }
  bool doFinalization(Module &M) override {
    if (Steered)
      M.getContext().setOptPassGate(*Previous);
    auspex_backend_end(&M);
    return false;
  }

public:
  static inline char ID;
  Gate(bool HoldsCode) : ImmutablePass(ID), HoldsCode(HoldsCode) {}
};

// Loop passes do not tell the gate which function they are in.
struct Announcer final : FunctionPass {
  static inline char ID;
  Announcer() : FunctionPass(ID) {}
  void getAnalysisUsage(AnalysisUsage &Usage) const override { Usage.setPreservesAll(); }
  bool runOnFunction(Function &F) override {
    auspex_backend_enter(F.getParent(), &F);
    return false;
  }
};

// Under IPRA, callers take a function to clobber all that its convention allows, but for the
// registers of the classes that Rust trusts.
struct UsageLimiter final : AuspexMachinePass<UsageLimiter, PhysicalRegisterUsageInfoWrapperLegacy> {
  bool runOnMachineFunction(MachineFunction &MF) override {
    Function &F = MF.getFunction();
    const char *Classes = auspex_backend_trusted_classes(&F);
    if (!Classes)
      return false;
    PhysicalRegisterUsageInfo &Usage = getAnalysis<PhysicalRegisterUsageInfoWrapperLegacy>().getPRUI();
    const TargetRegisterInfo &Registers = *MF.getSubtarget().getRegisterInfo();
    std::vector<uint32_t> Kept;
    if (*Classes)
      Kept = Usage.getRegUsageInfo(F);
    const uint32_t *Promised = Registers.getCallPreservedMask(MF, F.getCallingConv());
    BitVector Allowed(Registers.getNumRegs());
    Allowed.setBitsInMask(Promised, Kept.size());
    for (const TargetRegisterClass *Class : Registers.regclasses())
      if (is_contained(split(StringRef(Classes), ' '), StringRef(Registers.getRegClassName(Class))))
        for (MCPhysReg Whole : *Class)
          for (MCPhysReg Part : Registers.subregs_inclusive(Whole))
            Allowed.set(Part);
    if (!Kept.empty())
      for (unsigned Lost : Allowed.flip().set_bits())
        Kept[Lost / 32] &= ~(1u << Lost % 32);
    Usage.storeUpdateRegUsageInfo(F, Kept);
    return false;
  }
};

struct Inspector final : AuspexMachinePass<Inspector> {
  bool runOnMachineFunction(MachineFunction &MF) override {
    auspex_backend_inspect(&MF, &MF.getFunction());
    return false;
  }
};

cl::Option *findOption(const char *Name, size_t Length) {
  return cl::getRegisteredOptions().lookup(StringRef(Name, Length));
}
} // namespace

void registerAuspexBackEnd() {
  // Never freed: LLVM's list of callbacks may be destroyed first.
  [[maybe_unused]] static auto *Registered = [] {
    auspexSharingPass();
    auspexThunkPass();
    auspexAllocationPass();
    auspexLevellingPass();
    auspexRepeatingPass();
    auspexTailMendingPass();
    auspexNoteHidingPass();
    auspexNoteShowingPass();
    new RegisterPass<Announcer>("auspex-announce", "Auspex function announcer");
    new RegisterPass<UsageLimiter>("auspex-limit-usage", "Auspex register usage limiter");
    new RegisterPass<Inspector>("auspex-inspect", "Auspex machine code inspector");
    return new RegisterTargetPassConfigCallback([](TargetMachine &Machine, PassManagerBase &Passes, TargetPassConfig *Config) {
      // Only where it is needed: a module pass keeps the machine code of every function in memory.
      bool HoldsCode = auspex_backend_holds_code(&Machine);
      Passes.add(new Gate(HoldsCode));
      if (cl::Option *Other = cl::getRegisteredOptions().lookup("regalloc-enable-priority-advisor"); !Other || !Other->getNumOccurrences())
        Passes.add(createAuspexRangeAdvice());
      Config->insertPass(&BasicAAWrapperPass::ID, &Announcer::ID);
      Config->insertPass(&PeepholeOptimizerLegacyID, auspexRepeatingPass());
      Config->insertPass(&MachineSchedulerID, auspexLevellingPass());
      Config->insertPass(&RAGreedyLegacyID, auspexAllocationPass());
      Config->insertPass(&GCMachineCodeAnalysisID, auspexNoteHidingPass());
      Config->insertPass(&FEntryInserterID, auspexNoteShowingPass());
      if (Machine.getTargetTriple().isRISCV())
        for (AnalysisID Merged : {&BranchFolderPassID, &FEntryInserterID})
          Config->insertPass(Merged, auspexTailMendingPass());
      // On every target, the last pass before LLVM's outliner. By then a function's usage of
      // registers is recorded, and no caller has been compiled.
      AnalysisID Last = &MachineSanitizerBinaryMetadataID;
      if (Machine.Options.EnableIPRA)
        Config->insertPass(Last, &UsageLimiter::ID);
      Config->insertPass(Last, &Inspector::ID);
      if (HoldsCode)
        Config->insertPass(Last, auspexSharingPass());
      if (HoldsCode && Machine.getTargetTriple().isX86())
        Config->insertPass(Last, auspexThunkPass());
    });
  }();
}

extern "C" {
bool auspex_host_is_clang() { return clangMarker; }

void auspex_enable_ipra(TargetMachine *Machine) { Machine->Options.EnableIPRA = true; }

// Negative if this LLVM has no such option.
int auspex_option_occurrences(const char *Name, size_t Length) {
  cl::Option *Found = findOption(Name, Length);
  return Found ? Found->getNumOccurrences() : -1;
}

// A null value restores the default.
void auspex_set_option(const char *Name, size_t Length, const char *Value, size_t ValueLength) {
  cl::Option *Found = findOption(Name, Length);
  if (Value)
    Found->addOccurrence(0, Found->ArgStr, StringRef(Value, ValueLength));
  else
    Found->reset();
}
}
