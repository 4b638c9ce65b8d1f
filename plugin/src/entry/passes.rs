//! The named passes: one for each row of the registry, and `auspex-graph`.

use crate::parallel::graphs;
use crate::session::Session;
use anyhow::Result;
use auspex_llvm::plugin::Point;
use auspex_llvm::{Host, Module};
use auspex_policy::{Place, Policy};

/// Says whether the module changed.
type Run = fn(&Session, &Host, Module) -> Result<bool>;

macro_rules! modules {
    ($(#[$summary:meta] $layer:ident::$name:ident $row:tt)*) => {
        &[$((stringify!($name), crate::$layer::$name::run),)* ("graph", graphs::run)]
    };
}

const PASSES: &[(&str, Run)] = auspex_policy::registry!(modules);

pub fn named(pass: &str) -> Option<Run> {
    let name = pass.strip_prefix("auspex-")?;
    PASSES.iter().find(|(known, _)| *known == name).map(|(_, run)| *run)
}

pub fn at(point: Point) -> Vec<String> {
    let is_there = |policy: &&Policy| match policy.place {
        Place::EveryBuild => point == Point::EveryBuild,
        Place::Untouched | Place::Start => point == Point::Start,
        // The default pipelines have an inliner of their own, which asks for an advisor.
        Place::Inliner => false,
        Place::Optimised | Place::Heated | Place::End | Place::Last | Place::Allocator => {
            point == Point::End
        }
    };
    Policy::in_order().filter(is_there).map(Policy::pass_name).collect()
}

/// Whether only the back end follows it.
pub fn is_last(pass: &str) -> bool {
    Policy::in_order().last().is_some_and(|policy| policy.pass_name() == pass)
}
