//! Checks `ipra` on x86-64: no call may count on a register that its callee can change.

use super::listing::{Listing, Unit};
use anyhow::{Result, ensure};
use std::collections::{BTreeSet, HashMap};

/// What System V makes every function keep.
const ALWAYS_KEPT: [&str; 6] = ["RBX", "RBP", "R12", "R13", "R14", "R15"];

/// What one function may do to the registers of its caller.
struct Effect {
    written: BTreeSet<Unit>,
    /// What all of its own calls keep, if it makes any.
    kept_by_calls: Option<BTreeSet<String>>,
}

/// The local functions that have been compiled so far.
#[derive(Default)]
pub struct Usage(HashMap<String, Effect>);

impl Usage {
    /// Functions come in the order in which they are compiled.
    pub fn check(&mut self, function: &Listing) -> Result<()> {
        let always: BTreeSet<Unit> =
            ALWAYS_KEPT.iter().flat_map(|it| function.units_of(it)).copied().collect();
        let is_promised = |it: &&String| function.units_of(it).iter().all(|it| always.contains(it));
        let mut effect = Effect { written: BTreeSet::new(), kept_by_calls: None };
        for instruction in function.instructions() {
            effect.written.extend(function.units_in(&instruction.writes));
            let Some(kept) = instruction.mask.map(|mask| &function.masks[mask]) else { continue };
            effect.kept_by_calls.get_or_insert_with(|| kept.clone()).retain(|it| kept.contains(it));
            let callee = instruction.symbol().and_then(|name| self.0.get(name));
            for register in kept.iter().filter(|register| !is_promised(register)) {
                let units = function.units_of(register);
                let is_kept = callee.is_some_and(|callee| {
                    !units.iter().any(|unit| callee.written.contains(unit))
                        && callee.kept_by_calls.as_ref().is_none_or(|it| it.contains(register))
                });
                // An unwinder restores no others, and the x87 registers are a stack, which must be empty.
                let may_be_kept = !instruction.may_throw && !is_x87(register);
                ensure!(
                    is_kept && may_be_kept,
                    "a call in '{}' counts on {register}",
                    function.name
                );
            }
        }
        if function.is_local {
            self.0.insert(function.name.clone(), effect);
        }
        Ok(())
    }
}

fn is_x87(register: &str) -> bool {
    ["FP", "ST", "MM"].iter().any(|start| register.starts_with(start))
}
