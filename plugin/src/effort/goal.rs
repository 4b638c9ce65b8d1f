//! Builds for `-Oz` what was compiled for more speed: at a link under the goal `smallest`, and what
//! was compiled with `-Os` under `balanced`.
//!
//!     define void @f() { ... }   =>   define void @f() minsize optsize "nooutline" { ... }
//!
//! The first two are hints, under which LLVM keeps a program's meaning. The third keeps the code in
//! its function's section, as at its own level. A function with a section of its own, an excluded
//! one, and all that those use stay as they are, since other inlining could move their code.

use crate::analysis::functions::{is_bare, is_optimised_for_size};
use crate::analysis::helpers::Processor;
use crate::session::{Session, exclusion, targets};
use crate::size::{inline::used_across_sections, merge};
use auspex_llvm::{Attribute, Function, Host, Module};
use rustc_hash::FxHashSet;

pub fn ask_for_size(session: &Session, module: Module) {
    if session.settings().enables_size() && targets::is_tested(module) {
        free(module).into_iter().for_each(|function| shrink(function, false));
    }
}

pub fn start_from_minimum_size(session: &Session, host: &Host, module: Module) {
    // At `-Oz`, a small processor calls helpers for what it does in line at `-Os`.
    let may_need_helper = |function: Function| {
        let processor = Processor::of(function);
        function.instructions().any(|it| processor.helper(it).is_some())
    };
    let is_small = is_bare(module) || module.pointer_bytes() < 8;
    if is_small && module.definitions().any(may_need_helper) {
        return;
    }
    let lets_go = merge::lets_go(session, host, module);
    for function in free(module).into_iter().filter(|&it| is_optimised_for_size(it)) {
        shrink(function, lets_go(function));
    }
}

fn free(module: Module) -> Vec<Function> {
    let mut bound = FxHashSet::from_iter(exclusion::with_all_used(module));
    bound.extend(used_across_sections(module));
    let is_free = |function: &Function| {
        !function.has(Attribute::MinSize)
            && !function.has(Attribute::OptNone)
            && matches!(function.section(), b"" | b".text.startup")
            && !bound.contains(function)
    };
    module.definitions().filter(is_free).collect()
}

fn shrink(function: Function, may_move: bool) {
    function.add(Attribute::OptSize);
    function.add(Attribute::MinSize);
    if !may_move {
        function.set_string_attribute("nooutline", b"");
    }
}
