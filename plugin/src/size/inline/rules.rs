//! What plain code settles before any decider is asked.

use super::ledger::Ledger;
use super::{Site, Stage, place};
use crate::analysis::functions::{is_for, is_optimised_for_size};
use crate::session::exclusion::is_excluded;
use auspex_llvm::{Analyses, Attribute, AttributeVerdict, Costs, Linkage};
use auspex_policy::target::Architecture;
use std::fmt;

/// Past this many instructions, copying a callee pays only in ways that the stock heuristic
/// finds. The limit also bounds the work done for each call.
const MAX_COPIED_INSTRUCTIONS: i32 = 300;

/// An inlined buffer is held for as long as its caller runs, perhaps at each level of a recursion
/// that this module cannot see. LLVM has the same limit for callers that it knows to recurse.
const MAX_MOVED_STACK_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
pub enum Rule {
    Refused(&'static str),
    FrameGrowth,
    StackDepth,
    AlwaysInline,
    Excluded,
    UsedByExcluded,
    BuildDependsOnIt,
    Defences,
    BranchFree,
    CalleeNotForSize,
    Recursion,
    Coroutine,
    TargetFeatures,
    Section,
    Place,
    Unnamed,
    AsmSymbols,
    SeesItsFrame,
    LargeFrame,
    FrameWarning,
    AwaitsLink,
    LinkMayFold,
    Imported,
    InLibrary,
    LastCall,
    TooLarge,
    ModuleGrowth,
    NoCostEstimate,
    StockIsSmaller,
}

/// LLVM's costs for a call that is free to choose, or the rule that settles it.
pub fn check(
    site: &Site,
    ledger: &Ledger,
    analyses: &Analyses,
    stock: bool,
) -> Result<Costs, Rule> {
    let Site { call, caller, callee, callee_body: body, .. } = site;
    let unless = |settled: bool, rule| if settled { Err(rule) } else { Ok(()) };
    let differ = |name| caller.string_attribute(name) != callee.string_attribute(name);
    let (caller_node, callee_node) = (ledger.node(site.caller_id), ledger.node(site.callee_id));

    match analyses.attribute_verdict(*call) {
        AttributeVerdict::Never(reason) => return Err(Rule::Refused(reason)),
        AttributeVerdict::Always => return Err(Rule::AlwaysInline),
        AttributeVerdict::Open => {}
    }
    check_exclusion(site, ledger)?;
    // The ledger cannot tell unnamed functions apart, so nothing below holds for them.
    unless(caller.name().is_empty() || callee.name().is_empty(), Rule::Unnamed)?;
    // Before viability: stock inlines a callee whose only unviable part these arguments make dead.
    unless(caller_node.fragile || callee_node.fragile, Rule::BuildDependsOnIt)?;
    let bound_by = caller_node.bound_by.or(callee_node.bound_by);
    if let Some(reason) = body.viability_refusal.filter(|_| !stock || bound_by.is_none()) {
        return Err(Rule::Refused(reason));
    }
    unless(!is_optimised_for_size(*callee), Rule::CalleeNotForSize)?;
    // A recursive caller would repeat the callee's stack objects at every level.
    let deepens_stack = caller_node.recursive && body.stack_bytes > 0;
    unless(callee_node.recursive || deepens_stack, Rule::Recursion)?;
    unless(
        [caller, callee].iter().any(|function| function.has(Attribute::PresplitCoroutine)),
        Rule::Coroutine,
    )?;
    unless(differ("target-features") || differ("target-cpu"), Rule::TargetFeatures)?;
    unless(body.defines_asm_symbols, Rule::AsmSymbols)?;
    unless(body.sees_its_frame, Rule::SeesItsFrame)?;
    unless(body.stack_bytes > MAX_MOVED_STACK_BYTES, Rule::LargeFrame)?;
    // `-Wframe-larger-than`, which `-Werror` turns into a limit.
    let frame_is_watched = caller.string_attribute("warn-stack-size").is_some();
    unless(frame_is_watched && body.stack_bytes > 0, Rule::FrameWarning)?;
    // Only the link knows whether such a callee dies, and inlining cannot be taken back there.
    let awaits_link = ledger.stage == Stage::BeforeLink && callee.linkage() != Linkage::Local;
    unless(awaits_link, Rule::AwaitsLink)?;
    // A call that stays needs the callee's symbol, and one that goes needs all that the callee uses.
    let is_borrowed = callee.linkage() == Linkage::AvailableExternally;
    unless(is_borrowed && ledger.stage == Stage::AfterLink, Rule::Imported)?;
    unless(is_borrowed, Rule::InLibrary)?;
    unless(caller.section() != callee.section(), Rule::Section)?;
    bound_by.map_or(Ok(()), Err)?;
    unless(place::is_at_stake(site, stock, &ledger.build), Rule::Place)?;
    // WebAssembly has no registers to run out of, and only the link sees all that may then fold.
    let ends_callee = stock && site.is_last_use && ledger.stage == Stage::AfterLink;
    unless(ends_callee && is_for(caller.module(), Architecture::Wasm), Rule::LastCall)?;
    unless(body.instructions > MAX_COPIED_INSTRUCTIONS && !site.is_last_use, Rule::TooLarge)?;
    unless(ledger.module_is_full(), Rule::ModuleGrowth)?;
    analyses.costs(*call).ok_or(Rule::NoCostEstimate)
}

/// Whether `rule` only keeps a call from being inlined against stock, so that it may stay a call.
pub fn lets_decline(rule: Rule, site: &Site, ledger: &Ledger) -> bool {
    use Rule::*;
    let is_bound = |id| ledger.node(id).bound_by.is_some();
    matches!(rule, Recursion | LargeFrame | AwaitsLink | TooLarge | ModuleGrowth | NoCostEstimate)
        && !is_bound(site.caller_id)
        && !is_bound(site.callee_id)
        && site.callee.linkage() != Linkage::AvailableExternally
        && site.caller.section() == site.callee.section()
        && !place::is_at_stake(site, true, &ledger.build)
}

/// What an excluded function uses must reach it in the shape that stock gives it.
fn check_exclusion(site: &Site, ledger: &Ledger) -> Result<(), Rule> {
    let is_bound = [site.caller_id, site.callee_id].iter().any(|&id| ledger.node(id).stays_stock);
    match is_bound {
        false => Ok(()),
        true if is_excluded(site.caller) || is_excluded(site.callee) => Err(Rule::Excluded),
        true => Err(Rule::UsedByExcluded),
    }
}

/// Like [`check`], where a measurement has chosen stock inlining for the whole module.
pub fn as_stock(site: &Site, ledger: &Ledger, analyses: &Analyses) -> Result<Costs, Rule> {
    check_exclusion(site, ledger)?;
    let is_fragile = [site.caller_id, site.callee_id].iter().any(|&id| ledger.node(id).fragile);
    Err(match analyses.attribute_verdict(site.call) {
        AttributeVerdict::Always => Rule::AlwaysInline,
        _ if is_fragile => Rule::BuildDependsOnIt,
        _ => Rule::StockIsSmaller,
    })
}

impl Rule {
    /// Whether the stock decision stands. Otherwise the call stays a call.
    pub fn keeps_stock(self) -> bool {
        !matches!(self, Rule::Refused(_) | Rule::FrameGrowth)
    }

    /// Whether it holds whatever the cap on frames.
    pub fn overrides_frame_cap(self) -> bool {
        use Rule::*;
        matches!(self, AlwaysInline | BuildDependsOnIt | Excluded | UsedByExcluded)
    }

    /// The `by` field of a log.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Rule::Refused(reason) => ("refused", reason),
            Rule::FrameGrowth => ("frame-growth", "the caller's frame would grow past the cap"),
            Rule::StackDepth => ("frame-growth", "the stack would grow past the cap"),
            Rule::AlwaysInline => ("always-inline", "always_inline"),
            Rule::Excluded => ("excluded", "one of them is excluded"),
            Rule::UsedByExcluded => ("excluded", "an excluded function uses one of them"),
            Rule::BuildDependsOnIt => ("build-depends", "the build may depend on it"),
            Rule::Defences => ("defences", "a change could weaken hardening"),
            Rule::BranchFree => ("branch-free", "a change could add a branch"),
            Rule::CalleeNotForSize => ("not-for-size", "the callee is not optimised for size"),
            Rule::Recursion => ("recursion", "recursion"),
            Rule::Coroutine => ("coroutine", "unsplit coroutine"),
            Rule::TargetFeatures => ("target-features", "target features differ"),
            Rule::Section => ("section", "sections differ"),
            Rule::Place => ("section", "code must stay in its place"),
            Rule::Unnamed => ("unnamed", "unnamed function"),
            Rule::AsmSymbols => ("asm-symbols", "the callee's assembly may define symbols"),
            Rule::SeesItsFrame => ("sees-frame", "the callee reads its frame or return address"),
            Rule::LargeFrame => ("large-frame", "the callee has a large stack frame"),
            Rule::FrameWarning => ("frame-warning", "the build warns of large frames"),
            Rule::AwaitsLink => ("awaits-link", "LTO will see the callee's other uses"),
            Rule::LinkMayFold => ("awaits-link", "LTO may fold what depends on it"),
            Rule::Imported => ("imported", "ThinLTO imported the callee"),
            Rule::InLibrary => ("imported", "a library defines the callee"),
            Rule::LastCall => ("last-call", "it is the callee's last call"),
            Rule::TooLarge => ("too-large", "the callee is too large to copy"),
            Rule::ModuleGrowth => ("module-growth", "the module has reached its growth cap"),
            Rule::StockIsSmaller => ("stock-is-smaller", "it measured no larger"),
            Rule::NoCostEstimate => ("no-estimate", "LLVM's cost analysis rejects the callee"),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.keeps_stock() { "stock decision kept" } else { "refused" };
        write!(out, "{kind} ({})", self.words().1)
    }
}
