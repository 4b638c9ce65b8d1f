//! Checks code in which constants are made again: but for those that come and go it must be the old
//! code, each operand must hold what it did, and no added instruction may destroy anything.

use super::listing::{Instruction, Listing, Operand};
use super::liveness::Liveness;
use anyhow::{Context, Result, ensure};
use std::collections::HashMap;

/// The virtual register that it fills, if it gives that the same value wherever it stands.
fn made_by(instruction: &Instruction) -> Option<u32> {
    let [Operand::Value(made), inputs @ ..] = &instruction.operands[..] else { return None };
    let reads_values = inputs.iter().any(|input| matches!(input, Operand::Value(_)));
    let writes_it = instruction.writes.iter().any(|written| written.value == *made);
    // LLVM says that this has effects, but it only becomes a sum with the stack pointer.
    let is_pure = !instruction.has_effects || instruction.name == "tADDframe";
    (writes_it && is_pure && !reads_values && instruction.reads.is_empty()).then_some(*made)
}

fn makers(function: &Listing) -> HashMap<u32, &Instruction> {
    function.instructions().filter_map(|it| Some((made_by(it)?, it))).collect()
}

pub fn constants(before: &Listing, after: &Listing) -> Result<()> {
    let (old_makers, new_makers) = (makers(before), makers(after));
    let is_added = |it: &Instruction| made_by(it).is_some_and(|it| !old_makers.contains_key(&it));
    let is_gone = |it: &Instruction| made_by(it).is_some_and(|it| !new_makers.contains_key(&it));
    let holds_the_same = |(old, new): (&Operand, &Operand)| match (old, new) {
        (Operand::Value(old), _) if old_makers.contains_key(old) => {
            let was = old_makers[old];
            let is = if let Operand::Value(new) = new { new_makers.get(new) } else { None };
            is.is_some_and(|is| was.name == is.name && was.operands[1..] == is.operands[1..])
        }
        _ => old == new,
    };
    ensure!(before.blocks.len() == after.blocks.len(), "'{}' has other blocks", after.name);
    for (old, new) in before.blocks.iter().zip(&after.blocks) {
        let mut kept = new.instructions.iter().filter(|it| !is_added(it));
        for was in old.instructions.iter().filter(|it| !is_gone(it)) {
            let is = kept.next().context("an instruction is lost")?;
            let is_same = was.name == is.name
                && was.operands.len() == is.operands.len()
                && was.operands.iter().zip(&is.operands).all(holds_the_same);
            ensure!(is_same, "in '{}', {} is changed", after.name, was.name);
        }
        ensure!(kept.next().is_none(), "an instruction is added");
    }
    let name = &after.name;
    ensure!(!sets_flags(after, is_added), "in '{name}', a constant overwrites flags in use");
    ensure!(!sets_flags(before, is_gone), "in '{name}', flags go with their constant");
    Ok(())
}

/// Whether such an instruction writes a physical register that is then read.
fn sets_flags(function: &Listing, is_meant: impl Fn(&Instruction) -> bool) -> bool {
    let (liveness, mut is_read) = (Liveness::of(function, None), false);
    for (place, block) in function.blocks.iter().enumerate() {
        liveness.walk(place, |index, live| {
            let instruction = &block.instructions[index];
            let mut units = function.units_in(&instruction.writes).into_iter();
            is_read |= is_meant(instruction) && units.any(|unit| live.contains(&(0, unit)));
        });
    }
    is_read
}
