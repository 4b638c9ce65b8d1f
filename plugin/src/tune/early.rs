//! The actions that change how the optimiser simplifies a function before its last inlining.
//!
//! LLVM calls a peephole hook between the stages of that work. The hook tells this module which
//! function is being simplified, so that it can leave passes out for that function alone.

use super::{by_rule, name, offered};
use crate::chooser::Chooser;
use crate::inline::{self, is_optimised_for_size};
use crate::llvm::{Function, Host, Module};
use crate::run::Step;
use anyhow::Result;
use auspex_policy::target::Target;
use auspex_policy::tune::{Effect, Scope, Set};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;

/// The hook that follows a function's first clean-up after its callees were inlined.
const AFTER_INLINING: u32 = 1;
/// The last hook in the simplification of a function.
const LAST: u32 = 3;

#[derive(Default)]
struct State {
    chosen: FxHashMap<Vec<u8>, Set>,
    current: Set,
    /// What takes the place of a pass that was just left out.
    owed: Option<&'static str>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

pub fn choose(module: Module) -> Result<()> {
    let policy = |chooser: &mut Chooser| {
        let Some(target) = Target::of(&module.triple()) else { return Ok(false) };
        let legal = offered(target, chooser).retain(|action| action.scope == Scope::Early);
        // These build only if the optimiser folds what it folds in a stock compile.
        let fragile: FxHashSet<Function> = inline::fragile_functions(module).into_iter().collect();
        let is_free = |function: &Function| {
            is_optimised_for_size(*function)
                && !function.name().is_empty()
                && !fragile.contains(function)
        };
        let choose = |function: Function| {
            (
                function.name().to_vec(),
                by_rule(chooser, &name(function), legal, |action| action.usual.contains(&target)),
            )
        };
        let chosen =
            module.definitions().filter(is_free).map(choose).filter(|(_, set)| !set.is_empty());
        STATE.set(State { chosen: chosen.collect(), ..State::default() });
        Ok(false)
    };
    Chooser::run(Step::Early, module, "", policy).map(drop)
}

/// Whether the function changed.
pub fn peephole(host: &Host, function: Function, place: u32) -> Result<bool> {
    let (chosen, owed) = STATE.with_borrow_mut(|state| {
        state.current = Set::default();
        (state.chosen.get(function.name()).copied().unwrap_or_default(), state.owed.take())
    });
    let mut recipes = Vec::from_iter(owed);
    for action in chosen.actions() {
        if let (Effect::Recipe(passes), ..=AFTER_INLINING) = (action.effect, place) {
            recipes.push(passes);
        }
    }
    recipes.iter().try_for_each(|passes| host.run_recipe(function, passes))?;
    if (AFTER_INLINING..LAST).contains(&place) {
        STATE.with_borrow_mut(|state| state.current = chosen);
    }
    Ok(!recipes.is_empty())
}

pub fn skips(pass: &[u8]) -> bool {
    STATE.with_borrow_mut(|state| {
        !state.current.is_empty()
            && state.current.actions().any(|action| match action.effect {
                Effect::Skip(passes) => passes.iter().any(|name| name.as_bytes() == pass),
                Effect::Replace(name, passes) if name.as_bytes() == pass => {
                    state.owed = Some(passes);
                    true
                }
                _ => false,
            })
    })
}

pub fn finish() {
    STATE.take();
}
