//! The `merge` policy: say things once. It narrows constant `tables`, merges `functions`, and
//! `outline`s repeated runs of instructions. `rules` says what any of them may touch.

mod clusters;
mod features;
mod functions;
mod known;
mod lowering;
mod names;
mod outline;
mod placement;
mod rules;
mod stack;
mod tables;
mod target;
mod tokens;

use crate::session::chooser::Chooser;
use crate::session::{Session, targets};
use anyhow::Result;
use auspex_llvm::{Function, Host, Module};
use auspex_policy::merge::SCHEMA;
use placement::Placement;
use rules::Rules;
use target::Target;

pub use placement::{carry_to_link, lets_go};

/// Whether the module changed.
pub fn run(session: &Session, host: &Host, module: Module) -> Result<bool> {
    Chooser::run(session, &SCHEMA, module, |chooser| share(host, module, chooser))
}

fn share(host: &Host, module: Module, chooser: &mut Chooser) -> Result<bool> {
    let is_admitted = targets::admit(module, SCHEMA.policy);
    let Some(target) = Target::of(module).filter(|_| is_admitted) else { return Ok(false) };
    let rules = Rules::new(module, target, Placement::of(chooser.session, host, module, &target));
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
