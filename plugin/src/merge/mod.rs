//! The `merge` policy: say things once. It merges functions, outlines repeated runs of
//! instructions and narrows constant tables.
//!
//!     clang -Oz -fpass-plugin=libauspex.so -Rpass=auspex-merge -c a.c

mod clusters;
mod features;
mod functions;
mod lowering;
mod names;
mod outline;
mod placement;
mod rules;
mod stack;
mod tables;
mod target;
mod tokens;

use crate::chooser::Chooser;
use crate::llvm::{Function, Host, Module};
use anyhow::Result;
use placement::Placement;
use rules::Rules;
use target::Target;

pub use placement::{carry_to_link, lets_go};
pub use rules::{is_listed_as_used, may_be_discarded};

/// Whether the module changed.
pub fn run(host: &Host, module: Module, chooser: &mut Chooser) -> Result<bool> {
    let is_admitted = crate::targets::admit(module, c"auspex-merge");
    let Some(target) = Target::of(module).filter(|_| is_admitted) else { return Ok(false) };
    let rules = Rules::new(module, target, Placement::of(host, module, &target));
    let mut changed = false;
    if chooser.allows("narrow-tables") {
        changed |= tables::narrow(&rules, chooser)?;
    }
    if chooser.allows("merge-identical") || chooser.allows("merge-similar") {
        changed |= functions::merge(&rules, chooser)?;
    }
    if chooser.allows("outline") {
        changed |= outline::outline(&rules, chooser)?;
    }
    Ok(changed)
}

fn name_of(function: Function) -> String {
    String::from_utf8_lossy(function.name()).into_owned()
}

/// The `touches` of an offer.
fn touches<'ir>(functions: impl Iterator<Item = Function<'ir>>, body: &str) -> Vec<String> {
    let mut names: Vec<String> = functions.map(name_of).chain([body.to_owned()]).collect();
    names.sort();
    names.dedup();
    names
}
