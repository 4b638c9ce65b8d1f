//! Keeps code in the section and the object that stock leaves it in. A linker script can put either
//! in RAM by its name, and that code must then neither call into flash nor be copied there.

use super::{Build, Site};
use crate::analysis::kin;
use auspex_llvm::{Attribute, Function, Instruction, Linkage, Module, Value};

/// Clang itself chooses the section of the code that initialises C++ variables.
fn is_placed(function: Function) -> bool {
    !matches!(function.section(), b"" | b".text.startup")
}

/// What a function with a section of its own choosing uses from other sections.
pub fn used_across_sections(module: Module) -> Vec<Function> {
    let placed = module.definitions().filter(|&function| is_placed(function));
    let mut strangers = Vec::new();
    for function in placed {
        let is_stranger =
            |other: Function| other.is_defined() && other.section() != function.section();
        let mentioned = kin::mentioned(function.symbol()).into_iter();
        strangers.extend(mentioned.filter(|it| it.0.as_function().is_none_or(is_stranger)));
        // Stock may inline a callback along with the function that it is handed to.
        let arguments = function.instructions().flat_map(Instruction::arguments);
        if arguments.filter_map(Value::as_function).any(is_stranger) {
            strangers.push(function.symbol());
        }
    }
    kin::with_used(strangers)
}

/// Whether departing from stock at this call could move code to another place.
pub fn is_at_stake(site: &Site, stock: bool, build: &Build) -> bool {
    let Site { caller, callee, .. } = *site;
    let section = caller.section();
    // A placed function that became smaller could be inlined into its callers elsewhere.
    let is_used_elsewhere = || {
        let mut users = caller.users().filter_map(Value::as_instruction);
        users.any(|user| user.function().section() != section)
    };
    if is_placed(caller) && is_used_elsewhere() {
        return true;
    }
    if !build.has_sections {
        return false;
    }
    let stock_may_outline = build.may_outline
        && caller.has(Attribute::MinSize)
        && caller.string_attribute("nooutline").is_none();
    // The linker may take an inline function from any object, and it has a section of its own.
    let is_shared = |function: Function| function.linkage() == Linkage::Shared;
    if stock && is_shared(callee) && (build.is_bare || !stock_may_outline) {
        return true;
    }
    if build.is_bare && is_shared(caller) && !is_shared(callee) {
        return true;
    }
    // Only firmware places inline functions by name.
    build.has_function_sections && !stock_may_outline && (build.is_bare || !is_shared(callee))
}
