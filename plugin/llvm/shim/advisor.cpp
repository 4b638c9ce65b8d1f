// Connects LLVM's inliner to the Rust side, which makes every decision.
//
//   opt -load-pass-plugin libauspex.so -passes='auspex-inline<log=logs>' a.bc

#include "host.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/EphemeralValuesCache.h"
#include "llvm/Analysis/InlineAdvisor.h"
#include "llvm/Analysis/InlineModelFeatureMaps.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/Inliner.h"

using namespace llvm;

namespace {
// Mirrored in src/inliner.rs.
enum class Answer : int { NotOurs = 0, Decline = 1, Inline = 2 };

// The order in which the `inline` policy reads them.
#define AUSPEX_COST_FEATURES(M)                                                \
  M(sroa_savings) M(sroa_losses) M(load_elimination) M(call_penalty)           \
  M(call_argument_setup) M(load_relative_intrinsic) M(lowered_call_arg_setup)  \
  M(indirect_call_penalty) M(jump_table_penalty) M(case_cluster_penalty)       \
  M(switch_default_dest_penalty) M(switch_penalty)                             \
  M(unsimplified_common_instructions) M(num_loops) M(dead_blocks)              \
  M(simplified_instructions) M(constant_args) M(constant_offset_ptr_args)      \
  M(callsite_cost) M(cold_cc_penalty) M(last_call_to_static_bonus)             \
  M(is_multiple_blocks) M(nested_inlines) M(nested_inline_cost_estimate)       \
  M(threshold)
#define AUSPEX_DECLARE(Name) Name,
enum CostFeature { AUSPEX_COST_FEATURES(AUSPEX_DECLARE) CostFeatureCount };
#define AUSPEX_CHECK(Name)                                                     \
  static_assert(int(InlineCostFeatureIndex::Name) == CostFeature::Name);
AUSPEX_COST_FEATURES(AUSPEX_CHECK)
static_assert(int(InlineCostFeatureIndex::NumberOfFeatures) == CostFeatureCount);

constexpr char PassName[] = "auspex-inline";
} // namespace

struct AuspexAnalyses {
  FunctionAnalysisManager &FAM;
  const InlineParams &Params;

  template <typename Analysis> auto getter() const {
    return [this](Function &F) -> typename Analysis::Result & {
      return FAM.getResult<Analysis>(F);
    };
  }
  TargetTransformInfo &calleeTarget(CallBase &Call) const {
    return FAM.getResult<TargetIRAnalysis>(*Call.getCalledFunction());
  }
};

extern "C" {
void *auspex_inliner_new(Module *, const char *Phase);
void auspex_inliner_enter_pass(void *);
int auspex_inliner_decide(void *, const AuspexAnalyses *, CallBase *);
void auspex_inliner_record(void *, bool Inlined);
const char *auspex_inliner_reason(void *);
void auspex_inliner_finish(void *);
}

namespace {
class Advice final : public InlineAdvice {
  void *Rust;

  template <typename Remark>
  void report(StringRef Name, StringRef Outcome, const char *Failure = nullptr) {
    ORE.emit([&] {
      return Remark(PassName, Name, DLoc, Block)
             << "auspex inline: '" << ore::NV("Callee", Callee) << "' "
             << Outcome << " into '" << ore::NV("Caller", Caller) << "': "
             << ore::NV("Reason", Failure ? Failure : auspex_inliner_reason(Rust));
    });
    auspex_inliner_record(Rust, isInliningRecommended() && !Failure);
  }
  void recordInliningImpl() override {
    report<OptimizationRemark>("Inlined", "inlined");
  }
  void recordInliningWithCalleeDeletedImpl() override { recordInliningImpl(); }
  void recordUnsuccessfulInliningImpl(const InlineResult &Result) override {
    report<OptimizationRemarkMissed>("Failed", "not inlined", Result.getFailureReason());
  }
  void recordUnattemptedInliningImpl() override {
    report<OptimizationRemarkMissed>("NotInlined", "not inlined");
  }

public:
  Advice(InlineAdvisor *Advisor, void *Rust, CallBase &Call,
         OptimizationRemarkEmitter &ORE, bool Inline)
      : InlineAdvice(Advisor, Call, ORE, Inline), Rust(Rust) {}
};

class Advisor final : public InlineAdvisor {
  InlineParams Params;
  DefaultInlineAdvisor Stock;
  void *Rust;

  void onPassEntry(LazyCallGraph::SCC *) override {
    auspex_inliner_enter_pass(Rust);
  }
  std::unique_ptr<InlineAdvice> getAdviceImpl(CallBase &Call) override {
    AuspexAnalyses Analyses{FAM, Params};
    auto Given = Answer(auspex_inliner_decide(Rust, &Analyses, &Call));
    if (Given == Answer::NotOurs)
      return Stock.getAdvice(Call);
    return std::make_unique<Advice>(this, Rust, Call, getCallerORE(Call), Given == Answer::Inline);
  }

public:
  Advisor(Module &M, FunctionAnalysisManager &FAM, InlineParams Params,
          InlineContext Context, void *Rust)
      : InlineAdvisor(M, FAM, Context), Params(Params),
        Stock(M, FAM, Params, Context), Rust(Rust) {}
  ~Advisor() override { auspex_inliner_finish(Rust); }
};

InlineAdvisor *createAdvisor(Module &M, FunctionAnalysisManager &FAM,
                             InlineParams Params, InlineContext Context) {
  std::string Phase = AnnotateInlinePassName(Context);
  if (void *Rust = auspex_inliner_new(&M, Phase.c_str()))
    return new Advisor(M, FAM, Params, Context, Rust);
  return new DefaultInlineAdvisor(M, FAM, Params, Context);
}

} // namespace

void registerAuspexAdvisor(ModuleAnalysisManager &MAM) {
  MAM.registerPass([] { return PluginInlineAdvisorAnalysis(createAdvisor); });
}

extern "C" {
void auspex_run_inliner(const AuspexHost *Host, Module *M) {
  InlineContext Context{ThinOrFullLTOPhase::None, InlinePass::CGSCCInliner};
  ModuleInlinerWrapperPass(getInlineParams(), /*MandatoryFirst=*/false, Context).run(*M, *Host->MAM);
}

// Outside LLVM's inliner. The caller's attributes lower the default thresholds to those of its level.
void auspex_with_analyses(const AuspexHost *Host, void *Room) {
  static_assert(sizeof(AuspexAnalyses) == 2 * sizeof(void *));
  static const InlineParams Params = getInlineParams();
  new (Room) AuspexAnalyses{Host->FAM, Params};
}

// DefaultInlineAdvisor's answer, without its remarks about a decision that may not be taken.
bool auspex_stock_inlines(const AuspexAnalyses *A, CallBase *Call, bool WithProfile) {
  Function &Caller = *Call->getCaller();
  auto *Profile = A->FAM.getResult<ModuleAnalysisManagerFunctionProxy>(Caller)
                      .getCachedResult<ProfileSummaryAnalysis>(*Caller.getParent());
  TargetTransformInfo &Target = A->calleeTarget(*Call);
  auto Cost = [&](CallBase &Site) {
    return getInlineCost(Site, A->Params, Target, A->getter<AssumptionAnalysis>(),
                         A->getter<TargetLibraryAnalysis>(),
                         A->getter<BlockFrequencyAnalysis>(), WithProfile ? Profile : nullptr, nullptr,
                         A->getter<EphemeralValuesAnalysis>());
  };
  if (!Cost(*Call))
    return false;
  auto &Remarks = A->FAM.getResult<OptimizationRemarkEmitterAnalysis>(Caller);
  return !A->Params.EnableDeferral.value_or(false) ||
         shouldInline(*Call, Target, Cost, Remarks, true).has_value();
}

// Whether attributes settle the call. If they forbid it, sets Refusal.
bool auspex_attributes_decide(const AuspexAnalyses *A, CallBase *Call, const char **Refusal) {
  auto Result = getAttributeBasedInliningDecision(
      *Call, Call->getCalledFunction(), A->calleeTarget(*Call), A->getter<TargetLibraryAnalysis>());
  if (Result && !Result->isSuccess())
    *Refusal = Result->getFailureReason();
  return Result.has_value();
}

const char *auspex_viability_refusal(Function *Callee) {
  InlineResult Result = isInlineViable(*Callee);
  return Result.isSuccess() ? nullptr : Result.getFailureReason();
}

bool auspex_cost_analysis(const AuspexAnalyses *A, CallBase *Call, int *Estimate, int *Features) {
  TargetTransformInfo &Target = A->calleeTarget(*Call);
  auto Assumptions = A->getter<AssumptionAnalysis>();
  auto Cost = getInliningCostEstimate(*Call, Target, Assumptions);
  auto Parts = Cost ? getInliningCostFeatures(*Call, Target, Assumptions) : std::nullopt;
  if (!Parts)
    return false;
  *Estimate = *Cost;
  copy(*Parts, Features);
  return true;
}
}
