//! The `inline` policy: answers LLVM's inliner at each call, by what makes the program smallest.
//!
//!     static int twice(int x) { return 2 * x; }
//!     int f(void) { return twice(4); }             =>   int f(void) { return 8; }
//!
//! LLVM does the inlining, and either answer keeps a function's meaning. But a program can rely on
//! stock's answer, so `rules` keeps it wherever one of these is at stake:
//!
//! - Code that compiles or links only once something folds (`fragile`), or assembly that minds its
//!   place (`asm`).
//! - The section and the object that code lies in (`place`).
//! - Hardening and branch-free code (`defences`, `branches`).
//! - The depth of the stack (`stack`), and the symbols that a link needs.

mod advisor;
mod asm;
mod body;
pub mod branches;
mod build;
mod defences;
mod features;
mod folding;
mod fragile;
mod journal;
pub mod late;
mod ledger;
mod place;
mod rules;
mod stack;
mod together;
mod uses;

use crate::analysis::functions::is_optimised_for_size;
use crate::analysis::{call_graph::FunctionId, kin};
use crate::session::run::{Bound, Step};
use crate::session::{Session, targets};
pub use advisor::advisor;
use anyhow::Result;
use auspex_llvm::{Analyses, Function, Host, Instruction, Module};
use auspex_policy::Policy;
use auspex_policy::decider::{Choice, Decider, Forecast};
use auspex_policy::inline::SCHEMA;
use body::Body;
use build::Build;
use features::Target;
use journal::Journal;
use ledger::Ledger;
pub use place::used_across_sections;
use rules::Rule;
use std::rc::Rc;

/// One run of LLVM's inliner over one module.
struct Inliner {
    ledger: Ledger,
    target: Target,
    decider: Decider,
    journal: Journal,
    is_stock: bool,
    max_frame_growth: Option<u64>,
    pending: Option<Pending>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    WithoutLto,
    BeforeLink,
    AfterLink,
}

/// A direct call to a defined function.
struct Site<'ir> {
    call: Instruction<'ir>,
    caller: Function<'ir>,
    callee: Function<'ir>,
    caller_id: FunctionId,
    callee_id: FunctionId,
    callee_body: Rc<Body>,
    is_last_use: bool,
}

#[derive(Clone, Copy)]
enum Verdict {
    Ruled(Rule),
    Chosen(Choice),
}

/// A decision that LLVM has yet to carry out.
struct Pending {
    verdict: Verdict,
    stock: bool,
    change: ledger::Change,
}

impl Stage {
    /// LLVM names a run of its inliner like `prelink-cgscc-inline`.
    fn of(phase: &str) -> Stage {
        match phase.split('-').next() {
            Some("prelink") => Stage::BeforeLink,
            Some("postlink") => Stage::AfterLink,
            _ => Stage::WithoutLto,
        }
    }
}

impl Verdict {
    fn choice(self, stock: bool) -> Choice {
        match self {
            Verdict::Ruled(rule) => {
                Choice { decision: stock && rule.keeps_stock(), by: rule.name(), score: None }
            }
            Verdict::Chosen(choice) => choice,
        }
    }
}

/// As a named pass, it runs LLVM's inliner. The default pipelines have one of their own.
pub fn run(session: &Session, host: &Host, module: Module) -> Result<bool> {
    session.lend(module, || host.run_inliner(module));
    Ok(true)
}

/// The functions that must be optimised just as in a stock compile without LTO.
pub fn fragile_functions<'ir>(session: &Session, module: Module<'ir>) -> Vec<Function<'ir>> {
    let mut functions = build_depends_on(session, module, Stage::WithoutLto);
    functions.extend(defences::checking_objects(session, module));
    functions
}

/// Those that the rules find, and those that trials did.
fn build_depends_on<'ir>(
    session: &Session,
    module: Module<'ir>,
    stage: Stage,
) -> Vec<Function<'ir>> {
    let find =
        |name: &Vec<u8>| module.function(name).map(Function::symbol).or(module.variable(name));
    let mut functions = match &session.run.plan.bound {
        Bound::Below(names) => kin::with_used(names.iter().filter_map(find)),
        Bound::Around(names) => kin::around(names.iter().filter_map(find)),
        Bound::All => return module.definitions().collect(),
    };
    functions.extend(fragile::functions(module, stage));
    functions
}

impl Inliner {
    /// `None` leaves the whole module to LLVM's own advisor.
    fn new(session: &Session, module: Module, phase: &str) -> Result<Option<Inliner>> {
        let policy = Policy::of(&SCHEMA);
        let waits =
            Stage::of(phase) == Stage::BeforeLink && session.settings().leaves_all_to_the_link();
        if !session.enables(policy) || waits {
            return Ok(None);
        }
        let mut journal = Journal::new(session, module, phase)?;
        if !module.definitions().any(is_optimised_for_size) || !targets::admit(module, policy.name)
        {
            journal.write()?;
            return Ok(None);
        }
        Ok(Some(Inliner {
            ledger: Ledger::new(session, module, Stage::of(phase)),
            target: Target::of(module),
            decider: session.replaying_decider(policy, &journal.book)?,
            journal,
            is_stock: session.run.is_stock_at(Step::INLINE),
            max_frame_growth: session.settings().max_frame_growth,
            pending: None,
        }))
    }

    /// Other passes have run since the last decision.
    fn enter_pass(&mut self) {
        self.ledger.leave_caller();
    }

    /// Whether to inline, or `None` where the caller is not ours to change.
    fn decide(&mut self, analyses: &Analyses, call: Instruction) -> Result<Option<bool>> {
        let caller = call.function();
        let Some(callee) = call.callee().filter(|_| is_optimised_for_size(caller)) else {
            self.ledger.forget_body(caller);
            return Ok(None);
        };
        let site = self.ledger.visit(call, caller, callee);
        let stock = analyses.stock_inlines(call);
        // What stock inlines for a profile's sake is left to `speed`, which weighs it.
        let for_size =
            stock && (caller.profiled_calls().is_none() || analyses.stock_inlines_for_size(call));
        let mut change = ledger::Change::of(&site);
        let name = self.journal.name(&site);

        let mut features = None;
        let free = if self.is_stock {
            rules::as_stock(&site, &self.ledger, analyses)
        } else {
            rules::check(&site, &self.ledger, analyses, stock)
        };
        let mut verdict = match free {
            Err(rule) if stock && !for_size && rules::lets_decline(rule, &site, &self.ledger) => {
                Verdict::Chosen(Choice { decision: false, by: "goal", score: None })
            }
            Err(rule) => Verdict::Ruled(rule),
            Ok(costs) => {
                let values = features.insert(
                    features::extract(&site, &self.ledger, &self.target, &costs, for_size).to_vec(),
                );
                let score = self.decider.score(|scorer| scorer.score(values))?;
                let forecast = score.map(|gain| Forecast { gain, margin: 0.0 });
                let choice = self.decider.decide(name.borrow(), for_size, forecast);
                let joins = choice.by == "model" && !choice.decision && together::pays(&site);
                Verdict::Chosen(match joins {
                    true => Choice { decision: true, by: "together", ..choice },
                    false => choice,
                })
            }
        };
        if matches!(verdict, Verdict::Chosen(choice) if choice.decision != stock) {
            let has_default_cap = self.ledger.build.is_bare && self.max_frame_growth.is_none();
            if branches::are_at_stake(&site, stock) {
                verdict = Verdict::Ruled(Rule::BranchFree);
            } else if has_default_cap && !self.ledger.affords_departure(&site, &mut change, !stock)
            {
                verdict = Verdict::Ruled(Rule::StackDepth);
            }
        }
        if self.frame_cap_forbids(verdict, stock, &change) {
            verdict = Verdict::Ruled(Rule::FrameGrowth);
        }
        let choice = verdict.choice(stock);
        self.journal.add(name, stock, choice, features);
        self.pending = Some(Pending { verdict, stock, change });
        Ok(Some(choice.decision))
    }

    fn frame_cap_forbids(&self, verdict: Verdict, stock: bool, change: &ledger::Change) -> bool {
        let needed = matches!(verdict, Verdict::Ruled(rule) if rule.overrides_frame_cap());
        let exceeds =
            self.max_frame_growth.is_some_and(|cap| self.ledger.frame_growth_after(change) > cap);
        exceeds && !needed && verdict.choice(stock).decision
    }

    /// Why the pending decision was taken, for its remark.
    fn reason(&self) -> String {
        let Some(Pending { verdict, stock, .. }) = &self.pending else { return String::new() };
        match verdict {
            Verdict::Ruled(rule) => rule.to_string(),
            Verdict::Chosen(Choice { by, score, .. }) => {
                let score = score.map(|score| format!("score {score:.2}, ")).unwrap_or_default();
                format!(
                    "chosen by {by} ({score}stock would {})",
                    if *stock { "inline" } else { "not inline" }
                )
            }
        }
    }

    fn record(&mut self, inlined: bool) {
        if let Some(pending) = self.pending.take() {
            self.ledger.record(pending.change, inlined);
        }
    }

    fn finish(&mut self) -> Result<()> {
        self.journal.write()
    }
}
