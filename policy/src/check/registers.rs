//! Checks a choice of registers with a liveness analysis of its own, and not LLVM's live ranges.

use super::listing::{Instruction, Listing};
use super::liveness::{Live, Liveness};
use anyhow::{Result, bail, ensure};
use std::collections::BTreeSet;

/// An instruction, by block and index, and a value that it destroys. Zero is a physical register.
type Clash = (usize, usize, u32);

/// Values that LLVM's allocator let overlap, as it may where one is undefined, may still do so.
pub fn registers(before: &Listing, after: &Listing) -> Result<()> {
    let values = |function: &Listing| {
        let accesses = function.instructions().flat_map(|it| it.reads.iter().chain(&it.writes));
        accesses.map(|access| access.value).collect::<Vec<_>>()
    };
    ensure!(values(before) == values(after), "the instructions of '{}' change", after.name);
    if let Some(&(block, index, _)) = clashes(after).difference(&clashes(before)).next() {
        let name = &after.blocks[block].instructions[index].name;
        bail!("in '{}', {name} overwrites a value that is still needed", after.name);
    }
    Ok(())
}

/// For the registers that LLVM's allocator gave under our advice. A value that is undefined on some
/// path may share a register.
pub fn allocation(function: &Listing) -> Result<()> {
    let left_undefined = function.instructions().filter(|it| it.name == "IMPLICIT_DEF");
    let mut undefined =
        BTreeSet::from_iter(left_undefined.flat_map(|it| &it.writes).map(|it| it.value));
    undefined.extend(Liveness::of(function, None).at_entry());
    let is_wrong = |&(.., value): &Clash| value != 0 && !undefined.contains(&value);
    if let Some((block, index, _)) = clashes(function).into_iter().find(is_wrong) {
        let name = &function.blocks[block].instructions[index].name;
        bail!("in '{}', {name} overwrites a value that is still needed", function.name);
    }
    Ok(())
}

fn clashes(function: &Listing) -> BTreeSet<Clash> {
    let mut homes: Vec<(u32, &str)> = function
        .instructions()
        .flat_map(|it| &it.writes)
        .filter(|written| written.value != 0)
        .map(|written| (written.value, written.register.as_str()))
        .collect();
    homes.sort();
    homes.dedup();
    let (liveness, mut clashes) = (Liveness::of(function, None), BTreeSet::new());
    for (place, block) in function.blocks.iter().enumerate() {
        liveness.walk(place, |index, live| {
            let instruction = &block.instructions[index];
            let lost = overwritten(function, instruction, live).chain(lost_in_call(
                function,
                instruction,
                live,
                &homes,
            ));
            clashes.extend(lost.map(|value| (place, index, value)));
        });
    }
    clashes
}

fn overwritten(
    function: &Listing,
    instruction: &Instruction,
    live: &Live,
) -> impl Iterator<Item = u32> {
    instruction.writes.iter().flat_map(move |written| {
        let units = function.units_of(&written.register);
        // A copy that has become empty changes nothing.
        let source = instruction
            .reads
            .first()
            .filter(|read| instruction.name == "COPY" && read.register == written.register);
        let inputs = instruction.reads.iter().filter(|_| written.is_early).flat_map(|read| {
            function.units_of(&read.register).iter().map(|&unit| (read.value, unit))
        });
        let is_lost = move |&(value, unit): &(u32, u32)| {
            value != written.value
                && units.contains(&unit)
                && source.is_none_or(|source| source.value != value)
        };
        live.iter().copied().chain(inputs).filter(is_lost).map(|(value, _)| value)
    })
}

fn lost_in_call(
    function: &Listing,
    instruction: &Instruction,
    live: &Live,
    homes: &[(u32, &str)],
) -> impl Iterator<Item = u32> {
    instruction.mask.into_iter().flat_map(move |mask| {
        live.iter().map(|&(value, _)| value).filter(move |&value| {
            let own = homes[homes.partition_point(|home| home.0 < value)..].iter();
            own.take_while(|home| home.0 == value)
                .any(|home| !function.masks[mask].contains(home.1))
        })
    })
}
