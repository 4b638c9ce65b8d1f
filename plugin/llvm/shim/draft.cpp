// Compiles a copy of a module as the host would, in a context of its own, so that the host sees
// none of its diagnostics, remarks or files.

#include "expose.h"
#include "host.h"
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {
// A faithful copy needs the host's target machine and library table, and LLVM has no getter for
// either.
struct MachineTag {};
struct LibraryTag {};
auto member(MachineTag);
auto member(LibraryTag);
template struct Expose<MachineTag, &PassBuilder::TM>;
template struct Expose<LibraryTag, &TargetLibraryInfo::Impl>;

using Sink = void (*)(void *, const char *, size_t);
} // namespace

struct AuspexDraft {
  LLVMContext Context;
  std::unique_ptr<Module> M;
  const TargetLibraryInfoImpl *Library;
  bool Failed = false;
};

extern "C" {
TargetMachine *auspex_host_machine(const AuspexHost *Host) { return Host->Builder.*member(MachineTag()); }

bool auspex_host_can_emit(const AuspexHost *Host) {
  TargetMachine *Machine = auspex_host_machine(Host);
  if (!Machine || !Machine->getTarget().hasMCAsmBackend())
    return false;
  const Triple &Target = Machine->getTargetTriple();
  return Target.isOSBinFormatWasm() || (Target.isOSBinFormatELF() && !Target.isGPU());
}

void auspex_write_bitcode(Module *M, Sink Append, void *To) {
  SmallString<0> Bytes;
  {
    // With no symbol table: that takes parsing the module's assembly, without the folders of -I.
    BitcodeWriter Writer(Bytes);
    // The order of uses sways the optimiser.
    Writer.writeModule(*M, /*ShouldPreserveUseListOrder=*/true);
    Writer.writeStrtab();
  }
  Append(To, Bytes.data(), Bytes.size());
}

// Original is any function of the host's module.
AuspexDraft *auspex_draft_read(const AuspexHost *Host, Function *Original, const char *Bytes, size_t Length) {
  auto Draft = std::make_unique<AuspexDraft>();
  Draft->Library = Host->FAM.getResult<TargetLibraryAnalysis>(*Original).*member(LibraryTag());
  Draft->Context.setDiscardValueNames(Original->getContext().shouldDiscardValueNames());
  Draft->Context.setDiagnosticHandlerCallBack(
      [](const DiagnosticInfo *Info, void *Failed) {
        *static_cast<bool *>(Failed) |= Info->getSeverity() == DS_Error;
      },
      &Draft->Failed);
  MemoryBufferRef Buffer(StringRef(Bytes, Length), Original->getParent()->getModuleIdentifier());
  auto Parsed = expectedToOptional(parseBitcodeFile(Buffer, Draft->Context));
  if (!Parsed)
    return nullptr;
  Draft->M = std::move(*Parsed);
  return Draft.release();
}

void auspex_draft_free(AuspexDraft *Draft) { delete Draft; }

Module *auspex_draft_module(AuspexDraft *Draft) { return Draft->M.get(); }

void auspex_draft_strip_debug_info(AuspexDraft *Draft) { StripDebugInfo(*Draft->M); }

// Leaves a declaration, unless an alias, a resolver or a label's address needs the body.
void auspex_draft_drop_body(Function *F) {
  auto NeedsBody = [](User *U) { return isa<GlobalAlias, GlobalIFunc, ConstantExpr>(U); };
  if (any_of(F->users(), NeedsBody) || any_of(*F, [](BasicBlock &B) { return B.hasAddressTaken(); }))
    return;
  F->deleteBody();
  F->setComdat(nullptr);
}

// Without a text, runs the pipeline that the host is running.
void auspex_draft_optimise(const AuspexHost *Host, AuspexDraft *Draft, const char *Text) {
  PassInstrumentationCallbacks Callbacks;
  OptNoneInstrumentation OptNone(/*DebugLogging=*/false);
  OptNone.registerCallbacks(Callbacks);
  registerAuspexPassFilter(Callbacks);

  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  // What is registered first stands, so the host's printers and timers stay out.
  auto Instrumentation = [&] { return PassInstrumentationAnalysis(&Callbacks); };
  LAM.registerPass(Instrumentation);
  FAM.registerPass(Instrumentation);
  CGAM.registerPass(Instrumentation);
  MAM.registerPass(Instrumentation);
  FAM.registerPass([&] { return TargetLibraryAnalysis(*Draft->Library); });
  PassBuilder &Builder = Host->Builder;
  Builder.registerModuleAnalyses(MAM);
  Builder.registerCGSCCAnalyses(CGAM);
  Builder.registerFunctionAnalyses(FAM);
  Builder.registerLoopAnalyses(LAM);
  Builder.crossRegisterProxies(LAM, FAM, CGAM, MAM);

  ModulePassManager Passes;
  if (Text)
    Draft->Failed |= errorToBool(Builder.parsePassPipeline(Passes, Text));
  else if (Host->Phase == ThinOrFullLTOPhase::FullLTOPostLink)
    Passes = Builder.buildLTODefaultPipeline(Host->Level, /*ExportSummary=*/nullptr);
  else if (Host->Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
    Passes = Builder.buildThinLTODefaultPipeline(Host->Level, /*ImportSummary=*/nullptr);
  else
    Passes = Builder.buildPerModuleDefaultPipeline(Host->Level);
  Passes.run(*Draft->M, MAM);
}

bool auspex_before_code_generation(Module *, TargetMachine *);

// False if the compile gave an error.
bool auspex_draft_emit(const AuspexHost *Host, AuspexDraft *Draft, bool ByFunction, bool Outline, Sink Append, void *To) {
  if (Draft->Failed)
    return false;
  TargetMachine &Real = *auspex_host_machine(Host);
  TargetOptions Options = Real.Options;
  Options.StackUsageOutput.clear();
  Options.MCOptions.SplitDwarfFile.clear();
  if (ByFunction)
    Options.FunctionSections = Options.UniqueSectionNames = true;
  std::unique_ptr<TargetMachine> Machine(Real.getTarget().createTargetMachine(
      Real.getTargetTriple(), Real.getTargetCPU(), Real.getTargetFeatureString(), Options,
      Real.getRelocationModel(), Real.getCodeModel(), Real.getOptLevel()));
  if (auto Threshold = Draft->M->getLargeDataThreshold())
    Machine->setLargeDataThreshold(*Threshold);
  if (!Outline)
    for (Function &F : *Draft->M)
      F.addFnAttr("nooutline");
  auspex_before_code_generation(Draft->M.get(), Machine.get());

  SmallString<0> Bytes;
  raw_svector_ostream Stream(Bytes);
  legacy::PassManager Passes;
  Passes.add(createTargetTransformInfoWrapperPass(Machine->getTargetIRAnalysis()));
  Passes.add(new TargetLibraryInfoWrapperPass(*Draft->Library));
  Passes.add(new RuntimeLibraryInfoWrapper(Real.getTargetTriple(), Options.ExceptionModel, Options.FloatABIType,
                                           Options.EABIVersion, Options.MCOptions.ABIName, Options.VecLib));
  if (Machine->addPassesToEmitFile(Passes, Stream, nullptr, CodeGenFileType::ObjectFile))
    return false;
  Passes.run(*Draft->M);
  Append(To, Bytes.data(), Bytes.size());
  return !Draft->Failed;
}
}
