//! The `regalloc` policy: which values LLVM's allocator keeps in registers, and in which ones.
//!
//! This pass only marks the functions that `tune`'s rules admit. The rest is decided from machine
//! code, by `machine::ranges` and `machine::registers`, which have the arguments for their safety.

use super::tune::legality;
use crate::analysis::functions::{emitted, is_at_minimum_size, may_leave, triple};
use crate::analysis::marks;
use crate::session::chooser::Chooser;
use crate::session::exclusion::is_open_for_size;
use crate::session::{Session, bisect};
use anyhow::Result;
use auspex_llvm::{Function, Host, Module, options};
use auspex_policy::bisect::Step;
use auspex_policy::regalloc::{ADVISE_RANGES, ECHO_RUNS, SCHEMA};
use auspex_policy::target::{Target, Triple};
use auspex_policy::tune::Effect;

/// Options by which the user has chosen an allocator, or its advisors.
const YIELDS_TO: [&str; 3] =
    ["regalloc", "regalloc-enable-advisor", "regalloc-enable-priority-advisor"];

/// Whether the module changed.
pub fn run(session: &Session, _: &Host, module: Module) -> Result<bool> {
    Chooser::run(session, &SCHEMA, module, |chooser| {
        let Some(triple) = triple(module).filter(|it| has_allocator(it.tuned)) else {
            return Ok(false);
        };
        let is_admitted =
            |it: &Function| is_open_for_size(*it) && legality::check(*it, triple.tuned).is_ok();
        let mut has_changed = false;
        for function in emitted(module).filter(is_admitted) {
            let actions = choose(function, triple, chooser)?;
            if !actions.is_empty() {
                marks::mark_allocation(function, &actions);
                has_changed = true;
            }
        }
        chooser.leave_to_back_end();
        Ok(has_changed)
    })
}

fn has_allocator(target: Target) -> bool {
    target != Target::Wasm && !YIELDS_TO.into_iter().any(options::is_set)
}

fn choose(function: Function, triple: Triple, chooser: &mut Chooser) -> Result<Vec<&'static str>> {
    let has_outliner = triple.stock_outlines() || marks::has(function, Effect::Fragments);
    // The values of a run move by the means of that action.
    let may_echo = has_outliner
        && is_at_minimum_size(function)
        && may_leave(function)
        && chooser.allows("reassign-registers");
    let (name, mut actions) = (function.display_name(), Vec::new());
    for action in [ADVISE_RANGES].into_iter().chain(may_echo.then_some(ECHO_RUNS)) {
        let verdict = chooser.weigh(&name, action, true, None, 0.0);
        let tries =
            chooser.session.run.findings.tries.get(&*name).filter(|_| action == ADVISE_RANGES);
        if let Some(line) = chooser.note(&name, action, verdict) {
            line.tries = tries.cloned().unwrap_or_default();
        }
        let choice = || bisect::action(Step::Tune, Some(function), action);
        if verdict.decision && chooser.admits(function.module(), choice)? {
            actions.push(action);
        }
    }
    Ok(actions)
}
