//! The allow-list of `tune`. Every action is a pass or a setting that LLVM itself uses on some
//! target, leaves out a pass that LLVM declares optional, or has its own argument in the plugin.

use crate::target::Target::{self, *};

pub struct Action {
    pub name: &'static str,
    /// An off switch that it shares with its like.
    pub kind: &'static str,
    pub scope: Scope,
    pub effect: Effect,
    pub needs: Need,
    pub risk: Risk,
    pub slows: Slows,
    /// It weighs blocks by their instructions, among which it would count the notes that `-g` adds.
    pub counts_frame_notes: bool,
    /// Actions with the same non-empty group exclude each other.
    pub group: &'static str,
    /// The action is not taken if the user has set one of these LLVM options.
    pub yields_to: &'static [&'static str],
    pub targets: &'static [Target],
    /// Where the plain rule takes it: it saved bytes over all the training projects.
    pub usual: &'static [Target],
    /// The plain rule's answer on Thumb-1, where that is the opposite of Thumb-2's.
    pub on_thumb1: Option<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// For one function, before the optimiser runs. The plain rule decides.
    Early,
    /// For one function, after the last inlining. The model decides.
    Late,
    /// The same, but the plain rule decides.
    Unscored,
    /// For the whole module. The plain rule decides.
    Module,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Attribute(&'static str, &'static str),
    /// A pipeline of function passes.
    Recipe(&'static str),
    /// Passes to leave out, by the names under which they ask whether to run.
    Skip(&'static [&'static str]),
    /// A pass to leave out, and the pipeline that takes its place.
    Replace(&'static str, &'static str),
    /// One of LLVM's global options, which only a host with one back end lets a plugin change.
    Option(&'static str, &'static str),
    /// Steps that are added to the advice of `regalloc`.
    Nudge(&'static [(&'static str, i32)]),
    SaveRestore,
    RegisterUsage,
    Fragments,
    Registers,
    LevelFrequencies,
    FoldLoops,
    SpareHelpers,
    DelaySteps,
    RepeatConstants,
    NearCalls,
}

/// What a function must hold for the action to be legal, or to make any difference.
#[derive(Clone, Copy)]
pub enum Need {
    Nothing,
    Branches,
    /// For a layout whose time grows with the square of the blocks.
    FewBranches,
    /// For what costs time in hot code, which only `-Oz` accepts.
    BranchesAtMinimumSize,
    Loops,
    Switches,
    Phis,
    Offsets,
    NoFramePointer,
    BoundedTailCalls,
    SavedRegisters,
    UnwindTables,
    /// Device registers share a base only if constants are hoisted.
    NoDeviceAddresses,
}

/// How the action could change which runtime helpers a function calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Risk {
    None,
    /// It turns sums into products, or works out how often a loop runs by division.
    AddsArithmetic,
    /// It can keep a product or a quotient that stock reduces, or hide a constant from it.
    KeepsArithmetic,
    /// It keeps a loop that stock may replace by a division, so without a divider the rule takes it.
    SparesDivision,
}

/// The instructions that the action is taken to add at run time.
#[derive(Clone, Copy)]
pub enum Slows {
    Nothing,
    /// This many for each call of the function.
    EachCall(f32),
    /// This share of all that it runs, or of what it runs in loops.
    All(f32),
    Loops(f32),
    /// Comparisons in place of each jump table.
    Switches,
}

const ALL: &[Target] = &Target::ALL;
const NATIVE: &[Target] = &[X86, Thumb, AArch64, RiscV];

const fn action(name: &'static str, effect: Effect) -> Action {
    let kind = match effect {
        Effect::Recipe(_) => "recipes",
        Effect::Skip(_) => "backend-passes",
        Effect::Option(..) | Effect::RegisterUsage => "backend-options",
        _ => name,
    };

    Action {
        name,
        kind,
        scope: Scope::Late,
        effect,
        needs: Need::Branches,
        risk: Risk::None,
        slows: Slows::Nothing,
        counts_frame_notes: false,
        group: "",
        yields_to: &[],
        targets: ALL,
        usual: &[],
        on_thumb1: None,
    }
}

impl Action {
    /// Whether it holds for every function of the module or for none.
    pub fn binds_all(&self) -> bool {
        self.scope == Scope::Module
            && matches!(self.effect, Effect::Option(..) | Effect::RegisterUsage)
    }

    /// Whether it makes the size of one function depend on the others.
    pub fn ties_functions(&self) -> bool {
        self.binds_all() || matches!(self.effect, Effect::Fragments | Effect::NearCalls)
    }

    const fn needs(self, needs: Need) -> Action {
        Action { needs, ..self }
    }

    const fn risk(self, risk: Risk) -> Action {
        Action { risk, ..self }
    }

    const fn slows(self, slows: Slows) -> Action {
        Action { slows, ..self }
    }

    const fn counts_frame_notes(self) -> Action {
        Action { counts_frame_notes: true, ..self }
    }

    const fn group(self, group: &'static str) -> Action {
        Action { group, ..self }
    }

    const fn yields_to(self, yields_to: &'static [&'static str]) -> Action {
        Action { yields_to, ..self }
    }

    const fn on(self, targets: &'static [Target]) -> Action {
        Action { targets, ..self }
    }

    const fn usual(self, usual: &'static [Target]) -> Action {
        Action { usual, ..self }
    }

    const fn on_thumb1(self, is_taken: bool) -> Action {
        Action { on_thumb1: Some(is_taken), ..self }
    }

    const fn early(self) -> Action {
        Action { scope: Scope::Early, kind: "early-passes", ..self }
    }

    const fn unscored(self) -> Action {
        Action { scope: Scope::Unscored, ..self }
    }

    const fn whole_module(self) -> Action {
        Action { scope: Scope::Module, ..self }
    }
}

/// The late actions come first, in the order of the model's scores. Recipes run in this order.
#[rustfmt::skip]
pub const ACTIONS: &[Action] = {
    use {Effect::*, Need::*, Risk::{AddsArithmetic, KeepsArithmetic, SparesDivision}};
    &[
        action("frame-pointer", Attribute("frame-pointer", "all")).needs(NoFramePointer).on(&[X86])
            .slows(Slows::EachCall(3.0)),
        action("no-jump-tables", Attribute("no-jump-tables", "true")).needs(Switches).group("switch")
            .yields_to(&["min-jump-table-entries", "optsize-jump-table-density"]).usual(&[RiscV]).on_thumb1(true)
            .slows(Slows::Switches),
        action("no-tail-calls", Attribute("disable-tail-calls", "true")).needs(BoundedTailCalls).on(NATIVE)
            .slows(Slows::EachCall(2.0)),
        action("save-restore", SaveRestore).needs(SavedRegisters).on(&[RiscV]).usual(&[RiscV])
            .slows(Slows::EachCall(8.0)),

        action("rebuild-ssa", Recipe("reg2mem,sroa,simplifycfg")).needs(Phis),
        action("renumber", Recipe("reassociate,early-cse<memssa>,gvn<no-pre;no-load-pre>")).risk(AddsArithmetic),
        action("lower-switch", Recipe("lower-switch")).needs(Switches).group("switch").slows(Slows::Switches),
        action("rotate-loops", Recipe("loop(loop-rotate),simplifycfg")).needs(Loops).usual(&[RiscV]),
        action("simplify-counters", Recipe("loop(indvars),simplifycfg")).needs(Loops).risk(AddsArithmetic),
        action("hoist", Recipe("loop-mssa(licm)")).needs(Loops),
        action("split-offsets", Recipe("separate-const-offset-from-gep,early-cse")).needs(Offsets)
            .usual(&[X86, Thumb, RiscV, Wasm]),
        action("sink", Recipe("sink")).usual(&[Thumb, RiscV, Wasm]).slows(Slows::Loops(0.005)),

        action("no-lsr", Skip(&["Loop Strength Reduction"])).needs(Loops).group("lsr").risk(KeepsArithmetic)
            .yields_to(&["disable-lsr", "lsr-drop-solution"]).usual(ALL).slows(Slows::Loops(0.04)),
        action("no-machine-licm", Skip(&["early-machinelicm"])).needs(Loops)
            .yields_to(&["disable-machine-licm"]).usual(ALL).slows(Slows::Loops(0.03)),
        action("no-machine-cse", Skip(&["machine-cse"])).group("cse")
            .yields_to(&["disable-machine-cse", "aggressive-machine-cse"]).usual(&[X86]).on_thumb1(true)
            .slows(Slows::All(0.005)),
        action("no-machine-sink", Skip(&["machine-sink"])).group("sink")
            .yields_to(&["disable-machine-sink", "machine-sink-split"]).slows(Slows::All(0.01)),
        action("no-scheduling", Skip(&["machine-scheduler"])).needs(Nothing).group("scheduling")
            .yields_to(&["enable-misched"]).on(&[AArch64, RiscV]).usual(&[AArch64, RiscV]).slows(Slows::All(0.01)),
        action("no-late-scheduling", Skip(&["postmisched", "post-RA-sched"])).needs(Nothing)
            .yields_to(&["enable-post-misched", "post-RA-scheduler"]).on(&[Thumb, AArch64]).slows(Slows::All(0.01)),
        action("no-block-placement", Skip(&["block-placement"])).group("layout")
            .yields_to(&["disable-block-placement", "apply-ext-tsp-for-size"]).on(NATIVE).slows(Slows::All(0.04)),
        action("no-constant-hoisting", Skip(&["consthoist"])).needs(NoDeviceAddresses).group("constants")
            .risk(KeepsArithmetic).yields_to(&["disable-constant-hoisting"]).on(&[Thumb, RiscV]).usual(&[Thumb])
            .slows(Slows::Loops(0.01)),
        action("no-copy-propagation", Skip(&["machine-cp"])).yields_to(&["disable-copyprop"]).on(&[Thumb]),
        action("no-shrink-wrap", Skip(&["shrink-wrap"])).yields_to(&["enable-shrink-wrap"])
            .on(&[X86, Thumb, AArch64]).usual(&[X86, Thumb]).slows(Slows::EachCall(1.0)),
        action("no-lea-fixup", Skip(&["x86-fixup-leas"])).needs(Nothing).on(&[X86]).usual(&[X86])
            .slows(Slows::All(0.005)),

        action("compact-layout", Option("apply-ext-tsp-for-size", "true")).needs(FewBranches).group("layout")
            .counts_frame_notes().on(NATIVE).usual(NATIVE).slows(Slows::All(0.03)),
        action("cautious-lsr", Option("lsr-drop-solution", "true")).needs(Loops).group("lsr").risk(KeepsArithmetic)
            .slows(Slows::Loops(0.01)),
        action("eager-machine-cse", Option("aggressive-machine-cse", "true")).group("cse").usual(&[RiscV, Wasm]),
        action("no-sink-splitting", Option("machine-sink-split", "false")).group("sink").slows(Slows::All(0.005)),
        action("no-phi-splitting", Option("disable-phi-elim-edge-splitting", "true")).needs(Phis).usual(NATIVE)
            .slows(Slows::Loops(0.01)),
        action("no-region-splitting", Option("grow-region-complexity-budget", "0")).group("splitting").on(NATIVE)
            .usual(&[Thumb, RiscV]).on_thumb1(false).slows(Slows::Loops(0.03)),
        action("rematerialise", Option("huge-size-for-split", "0")).group("splitting").on(NATIVE).usual(&[X86])
            .slows(Slows::Loops(0.01)),
        action("reverse-assignment", Option("greedy-reverse-local-assignment", "true")).needs(Nothing)
            .on(&[Thumb, AArch64, RiscV]),
        action("order-for-registers", Option("pre-RA-sched", "list-burr")).needs(Nothing).group("order").on(NATIVE)
            .usual(&[AArch64, RiscV]),
        // It tracks register pressure, and crashes on targets that do not ask for it themselves.
        action("order-for-latency", Option("pre-RA-sched", "list-ilp")).needs(Nothing).group("order").on(&[X86]),
        action("schedule-top-down", Option("misched-prera-direction", "topdown")).needs(Nothing).group("scheduling")
            .on(&[AArch64, RiscV]),
        action("hoist-constants-far", Option("consthoist-with-block-frequency", "false")).group("constants")
            .risk(KeepsArithmetic).on(&[Thumb, RiscV]).usual(&[RiscV]),
        action("keep-long-values", Nudge(&[("keep-long", 6), ("keep-split", -16)])).group("weights").on(NATIVE)
            .slows(Slows::Loops(0.01)),
        action("keep-short-values", Nudge(&[("keep-long", -6), ("keep-read", 4)])).group("weights").on(NATIVE),
        action("assign-long-values-first", Nudge(&[("first-long", 19), ("first-read", -19)])).on(NATIVE),
        // It would give a branch to each of the conditions that stock joins. Models still score it.
        action("short-circuit", Option("x86-br-merging-base-cost", "-1")).on(&[]),

        action("spill-for-size", LevelFrequencies).unscored().needs(BranchesAtMinimumSize).yields_to(&["regalloc"])
            .on(NATIVE).usual(NATIVE).slows(Slows::Loops(0.04)),
        action("merge-tails", Option("tail-merge-size", "1")).unscored().needs(BranchesAtMinimumSize)
            .yields_to(&["enable-tail-merge"]).on(&[Thumb]).usual(&[Thumb]).slows(Slows::All(0.02)),

        action("share-early", Recipe("simplifycfg<hoist-common-insts;sink-common-insts>")).early()
            .yields_to(&["hoist-common-insts", "sink-common-insts"]).usual(&[Thumb, Wasm]),
        action("no-pre", Replace("GVNPass", "gvn<no-pre;no-load-pre>,instcombine<no-verify-fixpoint>")).early()
            .yields_to(&["enable-pre", "enable-load-pre"]).usual(ALL),
        action("no-licm", Skip(&["LICMPass"])).early(),
        action("no-indvars", Skip(&["IndVarSimplifyPass"])).early().yields_to(&["replexitval"]).risk(SparesDivision)
            .usual(&[X86, AArch64, RiscV, Wasm]),
        action("no-reassociate", Skip(&["ReassociatePass"])).early().usual(ALL),

        action("ipra", RegisterUsage).whole_module().yields_to(&["enable-ipra", "enable-machine-outliner"])
            .on(&[X86]).usual(&[X86]),
        action("share-fragments", Fragments).whole_module().yields_to(&["enable-machine-outliner"])
            .on(NATIVE).usual(NATIVE),
        action("reassign-registers", Registers).whole_module().yields_to(&["regalloc"]).on(NATIVE).usual(NATIVE),
        // LLVM's outliner does not count the unwind entry of each function that it makes.
        action("outline-less", Option("outliner-benefit-threshold", "28")).whole_module().needs(UnwindTables)
            .on(&[AArch64]).usual(&[AArch64]),
        // On Arm, a rerun takes the link register for dead in a body that ends in a jump, and overwrites it.
        action("outline-again", Option("machine-outliner-reruns", "2")).whole_module()
            .on(&[AArch64, RiscV]).usual(&[AArch64]),
        action("fold-loops", FoldLoops).whole_module().usual(ALL),
        action("spare-helpers", SpareHelpers).whole_module().on(&[Thumb, RiscV]).usual(&[Thumb, RiscV]),
        action("delay-steps", DelaySteps).whole_module().on(NATIVE).usual(NATIVE),
        action("repeat-constants", RepeatConstants).whole_module().on(&[Thumb]).usual(&[Thumb]),
        action("near-calls", NearCalls).whole_module().on(&[RiscV]).usual(&[RiscV]),
    ]
};

/// The late actions, which the model scores.
pub const LATE: usize = {
    let mut count = 0;
    while matches!(ACTIONS[count].scope, Scope::Late) {
        count += 1;
    }
    count
};

#[cfg(test)]
mod tests {
    use super::{super::Set, *};

    #[test]
    fn names_are_distinct_and_late_actions_come_first() {
        assert_eq!(
            Set::named(ACTIONS.iter().map(|action| action.name)).indices().count(),
            ACTIONS.len()
        );
        assert!(ACTIONS[LATE..].iter().all(|action| action.scope != Scope::Late));
    }

    #[test]
    fn the_plain_rule_takes_only_offered_actions_and_no_two_rivals() {
        for target in ALL {
            let usual = Set::matching(|action| action.usual.contains(target));
            assert!(usual.actions().all(|action| action.targets.contains(target)));
            assert!(usual.indices().all(|index| usual.with(index) == usual), "{target:?}");
        }
    }
}
