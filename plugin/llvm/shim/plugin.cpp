// Puts the plugin's passes into the host's pipelines, and lets each be named.
//
//   opt -load-pass-plugin libauspex.so -passes='auspex-merge,auspex-tune<log=logs>' a.bc

#include "host.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

// Mirrored in src/load.rs.
static_assert(LLVM_PLUGIN_API_VERSION == 2);
static_assert(sizeof(PassPluginLibraryInfo) == 5 * sizeof(void *));

// Mirrored in src/plugin.rs.
enum class AuspexPoint { EveryBuild, Start, End };
enum class AuspexStage { Compile, ThinLink, FullLink };
struct AuspexPipeline {
  AuspexStage Stage;
  uint32_t SpeedLevel, SizeLevel;
  bool AwaitsLink;
};

extern "C" {
void auspex_passes_at(AuspexPoint, void (*Add)(void *, const char *, size_t), void *To);
bool auspex_has_pass(const char *Name);
bool auspex_open(Module *, const AuspexPipeline *);
bool auspex_run_pass(const AuspexHost *, Module *, const char *Name, const char *Parameters);
bool auspex_resume(const AuspexHost *, Module *);
void auspex_start(const AuspexHost *, Module *, const AuspexPipeline *);
bool auspex_peephole(const AuspexHost *, Function *, unsigned Place);
bool auspex_skips_pass(const Module *, const char *Name, size_t Length);
void auspex_context_ended(LLVMContext *);
}

namespace {
// What becomes known about a pipeline only while the rest of it is built.
struct Progress {
  bool AwaitsLink = false;
  unsigned Peepholes = 0;
};

struct Pipeline {
  PassBuilder *Builder;
  OptimizationLevel Level;
  ThinOrFullLTOPhase Phase;
  std::shared_ptr<Progress> Built;

  AuspexPipeline describe() const {
    AuspexStage Stage = Phase == ThinOrFullLTOPhase::ThinLTOPostLink   ? AuspexStage::ThinLink
                        : Phase == ThinOrFullLTOPhase::FullLTOPostLink ? AuspexStage::FullLink
                                                                       : AuspexStage::Compile;
    return {Stage, Level.getSpeedupLevel(), Level.getSizeLevel(), Stage == AuspexStage::Compile && Built->AwaitsLink};
  }
};

FunctionAnalysisManager &functionAnalyses(Module &M, ModuleAnalysisManager &MAM) {
  return MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
}

PreservedAnalyses preserved(bool Changed) {
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

struct AuspexOpenPass : PassInfoMixin<AuspexOpenPass> {
  Pipeline Whole;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    AuspexPipeline Described = Whole.describe();
    return preserved(auspex_open(&M, &Described));
  }
  static bool isRequired() { return true; }
};

struct AuspexResumePass : PassInfoMixin<AuspexResumePass> {
  PassBuilder *Builder;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    AuspexHost Host{*Builder, functionAnalyses(M, MAM), &MAM, {}};
    return preserved(auspex_resume(&Host, &M));
  }
};

struct AuspexStartPass : PassInfoMixin<AuspexStartPass> {
  Pipeline Whole;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    AuspexHost Host{*Whole.Builder, functionAnalyses(M, MAM), &MAM, Whole.Level, Whole.Phase};
    AuspexPipeline Described = Whole.describe();
    auspex_start(&Host, &M, &Described);
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

struct AuspexPeepholePass : PassInfoMixin<AuspexPeepholePass> {
  PassBuilder *Builder;
  unsigned Place;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    AuspexHost Host{*Builder, FAM, nullptr, {}};
    return preserved(auspex_peephole(&Host, &F, Place));
  }
};

struct AuspexNamedPass : PassInfoMixin<AuspexNamedPass> {
  PassBuilder *Builder;
  std::string Name, Parameters;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    AuspexHost Host{*Builder, functionAnalyses(M, MAM), &MAM, {}};
    return preserved(auspex_run_pass(&Host, &M, Name.c_str(), Parameters.c_str()));
  }
  void printPipeline(raw_ostream &Out, function_ref<StringRef(StringRef)>) {
    Out << Name;
    if (!Parameters.empty())
      Out << '<' << Parameters << '>';
  }
};

std::vector<std::string> namesAt(AuspexPoint Point) {
  std::vector<std::string> Names;
  auto Add = [](void *To, const char *Name, size_t Length) { static_cast<decltype(Names) *>(To)->emplace_back(Name, Length); };
  auspex_passes_at(Point, Add, &Names);
  return Names;
}

void addAt(AuspexPoint Point, PassBuilder &Builder, OptimizationLevel Level, ModulePassManager &Passes) {
  if (Level != OptimizationLevel::O0 || Point == AuspexPoint::EveryBuild)
    for (std::string &Name : namesAt(Point))
      Passes.addPass(AuspexNamedPass{{}, &Builder, Name, ""});
}

bool addNamed(PassBuilder &Builder, StringRef Text, ModulePassManager &Passes) {
  auto [Name, Rest] = Text.split('<');
  if (!PassBuilder::checkParametrizedPassName(Text, Name) || !auspex_has_pass(Name.str().c_str()))
    return false;
  Passes.addPass(AuspexNamedPass{{}, &Builder, Name.str(), Rest.drop_back(Rest.ends_with(">")).str()});
  return true;
}

// LLVM tells nobody of a context's end, but it does of a constant's, and this one ends with it.
struct ContextWatcher final : CallbackVH {
  LLVMContext *Context;

  ContextWatcher(LLVMContext *Context) : CallbackVH(PoisonValue::get(Type::getInt1Ty(*Context))), Context(Context) {}
  void deleted() override {
    auspex_context_ended(Context);
    delete this;
  }
};
} // namespace

void registerAuspexPassFilter(PassInstrumentationCallbacks &Callbacks) {
  Callbacks.registerShouldRunOptionalPassCallback([](StringRef Name, const Any &Unit) {
    const Module *M = nullptr;
    if (auto *F = any_cast<const Function *>(&Unit))
      M = (*F)->getParent();
    else if (auto *L = any_cast<const Loop *>(&Unit))
      M = (*L)->getHeader()->getModule();
    return !M || !auspex_skips_pass(M, Name.data(), Name.size());
  });
}

extern "C" {
void auspex_register(PassBuilder &Builder) {
  // Builds often name a plugin twice.
  if (ModulePassManager Probe; !errorToBool(Builder.parsePassPipeline(Probe, namesAt(AuspexPoint::End).front())))
    return;
  registerAuspexBackEnd();
  if (auto *Callbacks = Builder.getPassInstrumentationCallbacks())
    registerAuspexPassFilter(*Callbacks);
  Builder.registerAnalysisRegistrationCallback(registerAuspexAdvisor);

  auto Built = std::make_shared<Progress>();
  auto AddFirst = [=, &Builder](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
    Pipeline Whole{&Builder, Level, Phase, Built};
    Passes.addPass(AuspexOpenPass{{}, Whole});
    if (Phase == ThinOrFullLTOPhase::None)
      for (AuspexPoint Point : {AuspexPoint::EveryBuild, AuspexPoint::Start})
        addAt(Point, Builder, Level, Passes);
    else if (Level != OptimizationLevel::O0)
      Passes.addPass(AuspexResumePass{{}, &Builder});
    Passes.addPass(AuspexStartPass{{}, Whole});
  };
  Builder.registerPipelineStartEPCallback([=](ModulePassManager &Passes, OptimizationLevel Level) {
    *Built = Progress();
    AddFirst(Passes, Level, ThinOrFullLTOPhase::None);
  });
  Builder.registerPipelineEarlySimplificationEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
          AddFirst(Passes, Level, Phase);
      });
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback([=](ModulePassManager &Passes, OptimizationLevel Level) {
    AddFirst(Passes, Level, ThinOrFullLTOPhase::FullLTOPostLink);
  });
  Builder.registerPeepholeEPCallback([=, &Builder](FunctionPassManager &Passes, OptimizationLevel) {
    Passes.addPass(AuspexPeepholePass{{}, &Builder, Built->Peepholes++});
  });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [&Builder](ModulePassManager &Passes, OptimizationLevel Level) { addAt(AuspexPoint::End, Builder, Level, Passes); });
  Builder.registerOptimizerLastEPCallback(
      [=, &Builder](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (Phase == ThinOrFullLTOPhase::ThinLTOPreLink || Phase == ThinOrFullLTOPhase::FullLTOPreLink)
          Built->AwaitsLink = true;
        else
          addAt(AuspexPoint::End, Builder, Level, Passes);
      });
  Builder.registerPipelineParsingCallback(
      [&Builder](StringRef Text, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        return addNamed(Builder, Text, Passes);
      });
}

void auspex_watch_context(LLVMContext *Context) { new ContextWatcher(Context); }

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
