// Puts Auspex's passes into the host's pipelines, and gives each a name.
//
//   opt -load-pass-plugin libauspex.so -passes='auspex-merge<log=logs>' a.bc

#include "advisor.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

// Mirrored in src/llvm/entry.rs.
static_assert(LLVM_PLUGIN_API_VERSION == 2);
static_assert(sizeof(PassPluginLibraryInfo) == 5 * sizeof(void *));

extern "C" {
void auspex_check_settings(Module *);
bool auspex_merge(Module *, const char *Parameters);
}

namespace {
// A bad setting is an error at -O0 too, where no advisor is made.
struct AuspexCheckSettingsPass : PassInfoMixin<AuspexCheckSettingsPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    auspex_check_settings(&M);
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

struct AuspexMergePass : PassInfoMixin<AuspexMergePass> {
  std::string Parameters;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return auspex_merge(&M, Parameters.c_str()) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

template <typename Pass> bool parse(StringRef Text, StringRef Name, ModulePassManager &Passes) {
  if (!PassBuilder::checkParametrizedPassName(Text, Name))
    return false;
  Passes.addPass(Pass{{}, Text.substr(Name.size() + 1).drop_back(Text.ends_with(">")).str()});
  return true;
}
} // namespace

extern "C" void auspex_register(PassBuilder &Builder) {
  Builder.registerAnalysisRegistrationCallback(registerAuspexAdvisor);
  Builder.registerPipelineStartEPCallback([](ModulePassManager &Passes, OptimizationLevel) {
    Passes.addPass(AuspexCheckSettingsPass());
  });
  auto AddLast = [](ModulePassManager &Passes, OptimizationLevel Level) {
    if (Level != OptimizationLevel::O0)
      Passes.addPass(AuspexMergePass());
  };
  Builder.registerFullLinkTimeOptimizationLastEPCallback(AddLast);
  Builder.registerOptimizerLastEPCallback(
      [=](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (Phase != ThinOrFullLTOPhase::ThinLTOPreLink && Phase != ThinOrFullLTOPhase::FullLTOPreLink)
          AddLast(Passes, Level);
      });
  Builder.registerPipelineParsingCallback(
      [](StringRef Text, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        return parse<AuspexInlinePass>(Text, "auspex-inline", Passes) ||
               parse<AuspexMergePass>(Text, "auspex-merge", Passes);
      });
}
