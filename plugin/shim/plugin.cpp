// Puts Auspex's passes into the host's pipelines, and gives each a name.
//
//   opt -load-pass-plugin libauspex.so -passes='auspex-merge,auspex-tune<log=logs>' a.bc

#include "advisor.h"
#include "host.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

// Mirrored in src/llvm/entry.rs.
static_assert(LLVM_PLUGIN_API_VERSION == 2);
static_assert(sizeof(PassPluginLibraryInfo) == 5 * sizeof(void *));

extern "C" {
bool auspex_open(Module *, bool IsLinking, bool IsThin, unsigned SpeedLevel, unsigned SizeLevel);
void auspex_start(const AuspexHost *, Module *, bool Optimises, bool AwaitsLink);
void auspex_start_link(const AuspexHost *, Module *);
bool auspex_peephole(const AuspexHost *, Function *, unsigned Place);
bool auspex_skips_pass(const char *Name, size_t Length);
bool auspex_openmp(const AuspexHost *, Module *, const char *Parameters);
bool auspex_device(const AuspexHost *, Module *, const char *Parameters);
bool auspex_numa(const AuspexHost *, Module *, const char *Parameters);
bool auspex_graph(const AuspexHost *, Module *, const char *Parameters);
bool auspex_merge(const AuspexHost *, Module *, const char *Parameters);
bool auspex_tune(const AuspexHost *, Module *, const char *Parameters);
}

namespace {
// What becomes known about a pipeline only while the rest of it is built.
struct Pipeline {
  bool AwaitsLink = false;
  unsigned Peepholes = 0;
};

FunctionAnalysisManager &functionAnalyses(Module &M, ModuleAnalysisManager &MAM) {
  return MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
}

PreservedAnalyses preserved(bool Changed) {
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

// The first of Auspex's passes, when compiling and when linking.
struct AuspexOpenPass : PassInfoMixin<AuspexOpenPass> {
  ThinOrFullLTOPhase Phase;
  OptimizationLevel Level;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return preserved(auspex_open(&M, Phase != ThinOrFullLTOPhase::None, Phase == ThinOrFullLTOPhase::ThinLTOPostLink,
                                 Level.getSpeedupLevel(), Level.getSizeLevel()));
  }
  static bool isRequired() { return true; }
};

struct AuspexStartPass : PassInfoMixin<AuspexStartPass> {
  PassBuilder *Builder;
  OptimizationLevel Level;
  std::shared_ptr<Pipeline> Built;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    AuspexHost Host{*Builder, functionAnalyses(M, MAM), Level};
    auspex_start(&Host, &M, Level != OptimizationLevel::O0, Built->AwaitsLink);
    return PreservedAnalyses::all();
  }
  // A bad setting is an error at -O0 too.
  static bool isRequired() { return true; }
};

struct AuspexStartLinkPass : PassInfoMixin<AuspexStartLinkPass> {
  PassBuilder *Builder;
  OptimizationLevel Level;
  ThinOrFullLTOPhase Phase;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    AuspexHost Host{*Builder, functionAnalyses(M, MAM), Level, Phase};
    if (Level != OptimizationLevel::O0)
      auspex_start_link(&Host, &M);
    return PreservedAnalyses::all();
  }
};

struct AuspexPeepholePass : PassInfoMixin<AuspexPeepholePass> {
  PassBuilder *Builder;
  unsigned Place;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    AuspexHost Host{*Builder, FAM, {}};
    return preserved(auspex_peephole(&Host, &F, Place));
  }
};

template <typename Pass, auto Policy> struct PolicyPass : PassInfoMixin<Pass> {
  PassBuilder *Builder;
  std::string Parameters;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    AuspexHost Host{*Builder, functionAnalyses(M, MAM), {}};
    return preserved(Policy(&Host, &M, Parameters.c_str()));
  }
};
struct AuspexOpenMPPass : PolicyPass<AuspexOpenMPPass, auspex_openmp> {};
struct AuspexDevicePass : PolicyPass<AuspexDevicePass, auspex_device> {};
struct AuspexNumaPass : PolicyPass<AuspexNumaPass, auspex_numa> {};
struct AuspexGraphPass : PolicyPass<AuspexGraphPass, auspex_graph> {};
struct AuspexMergePass : PolicyPass<AuspexMergePass, auspex_merge> {};
struct AuspexTunePass : PolicyPass<AuspexTunePass, auspex_tune> {};

bool addNamed(PassBuilder &Builder, StringRef Text, ModulePassManager &Passes) {
  auto [Name, Rest] = Text.split('<');
  std::string Parameters = Rest.drop_back(Rest.ends_with(">")).str();
  if (!PassBuilder::checkParametrizedPassName(Text, Name))
    return false;
  if (Name == "auspex-inline")
    Passes.addPass(AuspexInlinePass{{}, Parameters});
  else if (Name == "auspex-merge")
    Passes.addPass(AuspexMergePass{{{}, &Builder, Parameters}});
  else if (Name == "auspex-tune")
    Passes.addPass(AuspexTunePass{{{}, &Builder, Parameters}});
  else if (Name == "auspex-openmp")
    Passes.addPass(AuspexOpenMPPass{{{}, &Builder, Parameters}});
  else if (Name == "auspex-device")
    Passes.addPass(AuspexDevicePass{{{}, &Builder, Parameters}});
  else if (Name == "auspex-numa")
    Passes.addPass(AuspexNumaPass{{{}, &Builder, Parameters}});
  else if (Name == "auspex-graph")
    Passes.addPass(AuspexGraphPass{{{}, &Builder, Parameters}});
  else
    return false;
  return true;
}
} // namespace

void registerAuspexPassFilter(PassInstrumentationCallbacks &Callbacks) {
  Callbacks.registerShouldRunOptionalPassCallback(
      [](StringRef Name, const Any &) { return !auspex_skips_pass(Name.data(), Name.size()); });
}

extern "C" {
void auspex_register(PassBuilder &Builder) {
  // Builds often name a plugin twice.
  if (ModulePassManager Probe; !errorToBool(Builder.parsePassPipeline(Probe, "auspex-tune")))
    return;
  registerAuspexBackEnd();
  if (auto *Callbacks = Builder.getPassInstrumentationCallbacks())
    registerAuspexPassFilter(*Callbacks);
  Builder.registerAnalysisRegistrationCallback(registerAuspexAdvisor);

  auto Built = std::make_shared<Pipeline>();
  Builder.registerPipelineStartEPCallback([=, &Builder](ModulePassManager &Passes, OptimizationLevel Level) {
    *Built = Pipeline();
    Passes.addPass(AuspexOpenPass{{}, ThinOrFullLTOPhase::None, Level});
    // A debug build includes the same generated header as any other.
    addNamed(Builder, "auspex-device", Passes);
    if (Level != OptimizationLevel::O0)
      for (StringRef Name : {"auspex-numa", "auspex-openmp"})
        addNamed(Builder, Name, Passes);
    Passes.addPass(AuspexStartPass{{}, &Builder, Level, Built});
  });
  auto OpenLink = [&Builder](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
    Passes.addPass(AuspexOpenPass{{}, Phase, Level});
    Passes.addPass(AuspexStartLinkPass{{}, &Builder, Level, Phase});
  };
  Builder.registerPipelineEarlySimplificationEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
          OpenLink(Passes, Level, Phase);
      });
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback([=](ModulePassManager &Passes, OptimizationLevel Level) {
    OpenLink(Passes, Level, ThinOrFullLTOPhase::FullLTOPostLink);
  });
  Builder.registerPeepholeEPCallback([=, &Builder](FunctionPassManager &Passes, OptimizationLevel) {
    Passes.addPass(AuspexPeepholePass{{}, &Builder, Built->Peepholes++});
  });
  auto AddLast = [&Builder](ModulePassManager &Passes, OptimizationLevel Level) {
    if (Level != OptimizationLevel::O0)
      for (StringRef Name : {"auspex-merge", "auspex-tune"})
        addNamed(Builder, Name, Passes);
  };
  Builder.registerFullLinkTimeOptimizationLastEPCallback(AddLast);
  Builder.registerOptimizerLastEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (Phase == ThinOrFullLTOPhase::ThinLTOPreLink || Phase == ThinOrFullLTOPhase::FullLTOPreLink)
          Built->AwaitsLink = true;
        else
          AddLast(Passes, Level);
      });
  Builder.registerPipelineParsingCallback(
      [&Builder](StringRef Text, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        return addNamed(Builder, Text, Passes);
      });
}

bool auspex_wants_remarks(Module *M, const char *Pass) {
  LLVMContext &Context = M->getContext();
  return Context.getLLVMRemarkStreamer() || Context.getDiagHandlerPtr()->isAnyRemarkEnabled(Pass);
}

// False if the pipeline does not parse.
bool auspex_run_recipe(const AuspexHost *Host, Function *F, const char *Text, size_t Length) {
  FunctionPassManager Passes;
  if (errorToBool(Host->Builder.parsePassPipeline(Passes, StringRef(Text, Length))))
    return false;
  Passes.run(*F, Host->FAM);
  return true;
}
}
