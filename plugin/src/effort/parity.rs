//! At every effort: makes sure that inlining and the early actions leave no need, and no branch in
//! branch-free code, that stock folds away.
//!
//! Where that is in doubt, it optimises one copy of the module as stock does and one as planned,
//! without generating code. The functions around each difference are then bound to stock.

use crate::analysis::functions::is_bare;
use crate::analysis::helpers::Processor;
use crate::analysis::needs::{self, Need, Needs};
use crate::session::Session;
use crate::session::run::{Bound, Plan, Step};
use crate::size::inline::branches::choosing_functions;
use anyhow::Result;
use auspex_llvm::{Draft, Function, Host, Linkage, Module};
use auspex_policy::Place;
use rustc_hash::FxHashSet;

/// Up to here the trials take a few milliseconds, so no estimate is trusted to spare them.
const MAX_INSTRUCTIONS_ALWAYS_TRIED: usize = 800;
/// Tries with a part of the module bound, before all of it is.
const REPAIRS: usize = 3;

/// What stock makes of the module.
struct Stock {
    needs: Needs,
    branch_free: Vec<Vec<u8>>,
}

/// Runs trials only for firmware, which may be linked with no library, for a processor that needs a
/// helper to divide, for a small module, or for needs that might fold away.
pub fn where_in_doubt(
    session: &Session,
    host: &Host,
    module: Module,
    plan: &Plan,
) -> Result<Bound> {
    let mut instructions = module.definitions().flat_map(Function::instructions);
    let lacks_divider = |it: Function| !Processor::of(it).multiplies_and_divides();
    if is_bare(module)
        || module.definitions().any(lacks_divider)
        || instructions.nth(MAX_INSTRUCTIONS_ALWAYS_TRIED).is_none()
    {
        return exactly(session, host, module, plan);
    }
    let doubts = needs::in_doubt(module);
    if doubts.is_empty() {
        return Ok(Bound::default());
    }
    settle(session, host, module, plan, |stock| doubts.iter().any(|need| !stock.cover(need)))
}

pub fn exactly(session: &Session, host: &Host, module: Module, plan: &Plan) -> Result<Bound> {
    settle(session, host, module, plan, |_| true)
}

fn settle(
    session: &Session,
    host: &Host,
    module: Module,
    plan: &Plan,
    may_differ: impl Fn(&Needs) -> bool,
) -> Result<Bound> {
    let start = module.to_bitcode();
    let optimise = |plan: Plan| {
        let trial = session.trial(host.draft(module, &start), plan, None, |mut draft| {
            draft.optimise(None);
            Some(draft)
        });
        trial.map(|(draft, _)| draft)
    };
    let Some(stock) =
        optimise(Plan { bound: Bound::All, ..Plan::stock() })?.as_ref().map(Stock::of)
    else {
        return Ok(Bound::All);
    };
    if !may_differ(&stock.needs) {
        return Ok(Bound::default());
    }
    let mut holders = Vec::new();
    for repair in 0..=REPAIRS {
        // A function's users can be most of a module, so the first repair does without them.
        let bound = if repair == 1 { Bound::Below } else { Bound::Around }(holders.clone());
        let as_stock = Step::all(|policy| policy.place >= Place::End);
        let Some(draft) = optimise(Plan { as_stock, bound: bound.clone(), ..plan.clone() })? else {
            break;
        };
        let mut found = stock.differences(draft.module());
        if found.is_empty() {
            return Ok(bound);
        }
        found.retain(|name| !holders.contains(name));
        if found.is_empty() && repair != 1 {
            break;
        }
        log::debug!("{}: {} more symbols are bound to stock", module.name(), found.len());
        holders.append(&mut found);
    }
    Ok(Bound::All)
}

impl Stock {
    fn of(draft: &Draft) -> Stock {
        let module = draft.module();
        let choosing = choosing_functions(module);
        let is_branch_free =
            |it: &Function| it.linkage() == Linkage::Exported && !choosing.contains(it);
        let branch_free = module.definitions().filter(is_branch_free);
        Stock {
            needs: Needs::of(module),
            branch_free: branch_free.map(|function| function.name().to_vec()).collect(),
        }
    }

    /// The names of the functions and variables in `ours` that have what stock's lack.
    fn differences(&self, ours: Module) -> Vec<Vec<u8>> {
        let is_new = |need: &Need| !self.needs.cover(need);
        let needy = needs::with_holders(ours).into_iter().filter(|(need, _)| is_new(need));
        let choosing = choosing_functions(ours);
        let branchy = self.branch_free.iter().filter_map(|name| ours.function(name));
        let branchy = branchy.filter(|function| choosing.contains(function)).map(Function::symbol);
        let holders: FxHashSet<_> =
            needy.map(|(_, holder)| holder.name()).chain(branchy.map(|it| it.name())).collect();
        holders.into_iter().map(<[u8]>::to_vec).collect()
    }
}
