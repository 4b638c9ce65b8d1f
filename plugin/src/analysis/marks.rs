//! The attributes that carry a function's actions from `tune` and `regalloc` to the back end.

use auspex_llvm::{Function, Module};
use auspex_policy::tune::{Effect, Set};

const ATTRIBUTE: &str = "auspex-tune";
const ALLOCATION: &str = "auspex-regalloc";

pub fn mark(function: Function, actions: Set) {
    let later = actions.retain(|action| {
        use Effect::*;
        !matches!(action.effect, Attribute(..) | Recipe(_) | FoldLoops | SpareHelpers | DelaySteps)
    });
    if !actions.is_empty() || text(function).is_some() {
        function.set_string_attribute(ATTRIBUTE, later.names().as_bytes());
    }
}

/// Has the back end take the care that it takes with any function that has actions.
pub fn claim(function: Function) {
    function.set_string_attribute(ATTRIBUTE, b"");
}

/// Empty for a function that had actions on its IR alone.
pub fn text(function: Function<'_>) -> Option<&[u8]> {
    function.string_attribute(ATTRIBUTE)
}

pub fn any_in(module: Module) -> bool {
    module.definitions().any(|function| text(function).is_some())
}

pub fn actions(function: Function) -> Set {
    Set::named(String::from_utf8_lossy(text(function).unwrap_or_default()).split(','))
}

pub fn has(function: Function, effect: Effect) -> bool {
    actions(function).actions().any(|action| action.effect == effect)
}

pub fn mark_allocation(function: Function, actions: &[&str]) {
    function.set_string_attribute(ALLOCATION, actions.join(",").as_bytes());
    if text(function).is_none() {
        claim(function);
    }
}

pub fn allocates_by(function: Function, action: &str) -> bool {
    let names = function.string_attribute(ALLOCATION).unwrap_or_default();
    names.split(|&letter| letter == b',').any(|name| name == action.as_bytes())
}
