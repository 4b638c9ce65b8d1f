//! The `speed` policy: spends bytes where they save the most time. It runs after the optimiser, when
//! code has its last shape and its heat.
//!
//! Under the goal `small` it only inlines the hot calls that stock inlines and `inline` kept. Under
//! `balanced` it also splits off `cold` paths, inlines other `calls`, and raises the `levels` of hot
//! functions, for as long as the `purse` lasts. With `-Os`, it `shrink`s the rest.
//!
//! Each step is one of LLVM's own transformations, which keep a program's meaning. The rest is kept
//! by the rules of `inline` and `tune`: a function is touched only if neither binds it to stock.
//! Where needs or branches are in doubt, `effort::parity` checks the outcome against stock's.

mod calls;
mod cold;
mod levels;
mod passes;
mod purse;
mod shrink;
mod survey;

use crate::analysis::functions::emitted;
use crate::analysis::heat;
use crate::session::Session;
use crate::session::chooser::Chooser;
use crate::session::exclusion::is_open_for_size;
use crate::session::logbook::Logbook;
use crate::session::run::Step;
use crate::size::inline::late::Referee;
use crate::size::tune;
use anyhow::Result;
use auspex_llvm::{Function, Host, Module};
use auspex_policy::settings::Goal;
use auspex_policy::speed::SCHEMA;
use auspex_policy::target::Target;
use calls::Calls;
use levels::Levels;
use purse::Purse;

/// Each round takes the offers that repay their bytes this many times over, so the best come first.
/// Under `balanced`, bytes that are left have no other use, so they go for less.
const RETURNS: [f32; 11] = [256.0, 64.0, 32.0, 16.0, 8.0, 4.0, 2.0, 1.0, 0.5, 0.25, 0.125];

/// Whether the module changed.
pub fn run(session: &Session, host: &Host, module: Module) -> Result<bool> {
    let settings = session.settings();
    let surveys = settings.survey == Some(SCHEMA.policy) && !session.is_trial();
    let has_work = match settings.goal {
        Goal::Smallest => false,
        // On its own, `inline` has the last word.
        Goal::Small => {
            let has_company = settings.enables("tune") || settings.lists(SCHEMA.policy);
            settings.enables("inline") && has_company && !session.run.is_stock_at(Step::INLINE)
        }
        Goal::Balanced => !session.run.is_stock(),
    };
    let Some(target) = Target::of(&module.triple()).filter(|_| has_work || surveys) else {
        return Ok(false);
    };
    if Logbook::new(session, &SCHEMA, module, "last")?.is_missing_from_replay(session) {
        return Ok(false);
    }
    Chooser::run(session, &SCHEMA, module, |chooser| {
        if surveys {
            survey::measure(host, module, &free(chooser.session, module, target).1, chooser)?;
        }
        Ok(has_work && hasten(host, module, target, chooser)?)
    })
}

fn free<'ir>(
    session: &Session,
    module: Module<'ir>,
    target: Target,
) -> (Referee, Vec<Function<'ir>>) {
    let referee = Referee::new(session, module);
    let is_free = |&it: &Function| {
        is_open_for_size(it) && referee.is_free(it) && tune::legality::check(it, target).is_ok()
    };
    let functions = emitted(module).filter(is_free).collect();
    (referee, functions)
}

fn hasten(host: &Host, module: Module, target: Target, chooser: &mut Chooser) -> Result<bool> {
    let session = chooser.session;
    let is_balanced = session.settings().goal == Goal::Balanced;
    if !is_balanced && !calls::any_was_kept(host, module, session) {
        return Ok(false);
    }
    let mut purse = Purse::new(session, module, target);
    let (mut referee, mut functions) = free(session, module, target);
    let has_split = is_balanced && cold::split(host, &functions, &mut purse, chooser)?;
    if has_split {
        (referee, functions) = free(session, module, target);
    }
    let (mut calls, mut levels) = (Calls::new(referee, &functions), Levels::new(target));
    let all = functions.clone();
    functions.retain(|function| heat::load(function.blocks()) > 1.0);
    for least in RETURNS.into_iter().filter(|&least| is_balanced || least >= 1.0) {
        purse.least_return = least;
        for &function in &functions {
            if !calls.has_died(function) {
                calls.inline_into(host, function, &mut purse, chooser)?;
            }
        }
        for &function in functions.iter().filter(|&&it| is_balanced && !calls.has_died(it)) {
            levels.raise(function, calls.is_recursive(function), &mut purse, chooser)?;
        }
    }
    let mut has_changed = has_split;
    for &function in functions.iter().filter(|&&it| !calls.has_died(it)) {
        if calls.has_grown(function) || levels.is_raised(function) {
            levels.build(host, function)?;
            chooser.verify(module, Some(function))?;
            has_changed = true;
        }
    }
    if is_balanced {
        let rest = all.into_iter().filter(|&it| !calls.has_died(it) && !levels.is_raised(it));
        has_changed |= shrink::all(host, module, rest, &mut purse, chooser)?;
    }
    calls.erase_dead(host);
    Ok(has_changed)
}
