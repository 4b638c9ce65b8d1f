//! The actions that change how the optimiser simplifies a function before its last inlining.
//!
//! LLVM calls a peephole hook between the stages of that work. The hook tells this module which
//! function is being simplified, so that it can leave passes out for that function alone.

use super::{admitted, by_rule, offered};
use crate::analysis::helpers::Processor;
use crate::session::chooser::Chooser;
use crate::session::exclusion::{self, is_excluded, is_open_for_size};
use crate::session::{Session, run::Step};
use crate::size::inline;
use anyhow::Result;
use auspex_llvm::{Function, Host, Module};
use auspex_policy::target::Target;
use auspex_policy::tune::{Action, Effect, Risk, SCHEMA, Scope, Set};
use auspex_policy::{Policy, bisect};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;

/// The hook that follows a function's first clean-up after its callees were inlined.
const AFTER_INLINING: u32 = 1;
/// The last hook in the simplification of a function.
const LAST: u32 = 3;

/// Attached to a module in which some function has an action.
struct State {
    chosen: FxHashMap<Vec<u8>, Set>,
    current: Cell<Set>,
    /// What takes the place of a pass that was just left out.
    owed: Cell<Option<&'static str>>,
}

pub fn choose(session: &Session, module: Module) -> Result<()> {
    let policy = |chooser: &mut Chooser| {
        let Some(target) = Target::of(&module.triple()) else { return Ok(false) };
        let legal = offered(target, chooser).retain(|action| action.scope == Scope::Early);
        // These build only if the optimiser folds what it folds in a stock compile.
        let mut bound = FxHashSet::from_iter(inline::fragile_functions(session, module));
        bound.extend(exclusion::with_all_used(module));
        let is_free = |function: &Function| {
            is_open_for_size(*function) && !function.name().is_empty() && !bound.contains(function)
        };
        let mut chosen = FxHashMap::default();
        for function in module.definitions().filter(is_free) {
            let has_divider = Processor::of(function).multiplies_and_divides();
            let usual = |action: &Action| {
                action.usual.contains(&target)
                    || (action.risk == Risk::SparesDivision && !has_divider)
            };
            let wanted = by_rule(chooser, &function.display_name(), legal, usual);
            let actions = admitted(session, bisect::Step::Early, module, Some(function), wanted)?;
            chosen.extend((!actions.is_empty()).then(|| (function.name().to_vec(), actions)));
        }
        if !chosen.is_empty() {
            module.attach(State { chosen, current: Cell::default(), owed: Cell::default() });
        }
        Ok(false)
    };
    Chooser::run_step(session, Policy::of(&SCHEMA), Step::Early, module, policy).map(drop)
}

/// Whether the function changed.
pub fn peephole(host: &Host, function: Function, place: u32) -> Result<bool> {
    let Some(state) = function.module().attached::<State>() else { return Ok(false) };
    state.current.take();
    // It may have taken in an excluded function since its actions were chosen.
    let chosen = state.chosen.get(function.name()).filter(|_| !is_excluded(function));
    let chosen = chosen.copied().unwrap_or_default();
    let mut recipes = Vec::from_iter(state.owed.take());
    for action in chosen.actions() {
        if let (Effect::Recipe(passes), ..=AFTER_INLINING) = (action.effect, place) {
            recipes.push(passes);
        }
    }
    recipes.iter().try_for_each(|passes| host.run_recipe(function, passes))?;
    if (AFTER_INLINING..LAST).contains(&place) {
        state.current.set(chosen);
    }
    Ok(!recipes.is_empty())
}

pub fn skips(module: Module, pass: &[u8]) -> bool {
    let Some(state) = module.attached::<State>().filter(|it| !it.current.get().is_empty()) else {
        return false;
    };
    state.current.get().actions().any(|action| match action.effect {
        Effect::Skip(passes) => passes.iter().any(|name| name.as_bytes() == pass),
        Effect::Replace(name, passes) if name.as_bytes() == pass => {
            state.owed.set(Some(passes));
            true
        }
        _ => false,
    })
}

pub fn finish(module: Module) {
    module.detach::<State>();
}
