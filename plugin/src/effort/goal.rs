//! `AUSPEX_GOAL=smallest`: a link builds for size what was compiled for speed.
//!
//!     define void @f() { ... }   =>   define void @f() minsize optsize "nooutline" { ... }
//!
//! The first two are hints, under which LLVM keeps a program's meaning. The third keeps the code in
//! its function's section, as at its own level. A function with a section of its own, an excluded
//! one, and all that those use stay as they are, since other inlining could move their code.

use crate::analysis::functions::is_optimised_for_size;
use crate::session::{Session, exclusion, targets};
use crate::size::inline::used_across_sections;
use auspex_llvm::{Attribute, Function, Module};
use rustc_hash::FxHashSet;

pub fn ask_for_size(session: &Session, module: Module) {
    if !session.settings().enables_size() || !targets::is_tested(module) {
        return;
    }
    let mut bound = FxHashSet::from_iter(exclusion::with_all_used(module));
    bound.extend(used_across_sections(module));
    let is_free = |function: &Function| {
        !function.has(Attribute::MinSize)
            && !function.has(Attribute::OptNone)
            && matches!(function.section(), b"" | b".text.startup")
            && !bound.contains(function)
    };
    for function in module.definitions().filter(is_free) {
        function.add(Attribute::OptSize);
        function.add(Attribute::MinSize);
        function.set_string_attribute("nooutline", b"");
    }
}

/// Only for a trial. It shows about what stock makes of the same code with `-Oz` in place of `-Os`.
pub fn as_at_minimum_size(module: Module) {
    let functions = module.definitions().filter(|&it| is_optimised_for_size(it));
    functions.for_each(|function| function.add(Attribute::MinSize));
}
