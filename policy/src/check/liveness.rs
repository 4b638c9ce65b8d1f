//! Which parts of which registers hold a value that may still be read.

use super::listing::{Instruction, Listing, Unit};
use std::collections::BTreeSet;

/// Each is a virtual register, or zero for a physical one, and a unit that holds some of it.
pub type Live = BTreeSet<(u32, Unit)>;

pub struct Liveness<'a> {
    function: &'a Listing,
    /// Returns read it, though LLVM does not say so.
    link: Option<&'a str>,
    /// For each mask.
    kept: Vec<BTreeSet<Unit>>,
    at_start: Vec<Live>,
}

impl<'a> Liveness<'a> {
    pub fn of(function: &'a Listing, link: Option<&'a str>) -> Self {
        let units = |mask: &BTreeSet<String>| {
            mask.iter().flat_map(|register| function.units_of(register)).copied().collect()
        };
        let kept = function.masks.iter().map(units).collect();
        let at_start = vec![Live::new(); function.blocks.len()];
        let mut liveness = Liveness { function, link, kept, at_start };
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for index in (0..function.blocks.len()).rev() {
                let live = liveness.walk(index, |_, _| {});
                has_changed |= live != liveness.at_start[index];
                liveness.at_start[index] = live;
            }
        }
        liveness
    }

    pub fn at_entry(&self) -> impl Iterator<Item = u32> {
        self.at_start.iter().take(1).flatten().map(|&(value, _)| value)
    }

    /// Shows what is live after each instruction, from the last up. Gives what is live before all.
    pub fn walk(&self, block: usize, mut visit: impl FnMut(usize, &Live)) -> Live {
        let block = &self.function.blocks[block];
        let mut live: Live =
            block.successors.iter().flat_map(|&next| &self.at_start[next]).copied().collect();
        for (index, instruction) in block.instructions.iter().enumerate().rev() {
            visit(index, &live);
            self.step_back(instruction, &mut live);
        }
        live
    }

    fn step_back(&self, instruction: &Instruction, live: &mut Live) {
        // LLVM can leave a dead jump behind a return.
        if instruction.is_return && instruction.is_barrier {
            live.clear();
        }
        if let Some(mask) = instruction.mask {
            live.retain(|(value, unit)| *value != 0 || self.kept[mask].contains(unit));
        }
        for written in &instruction.writes {
            let units = self.function.units_of(&written.register);
            let is_whole = written.value != 0 && !written.keeps_the_rest;
            live.retain(|(value, unit)| {
                *value != written.value || !(is_whole || units.contains(unit))
            });
        }
        // A jump to a restore routine loads the return address itself.
        let link = self.link.filter(|_| instruction.is_return && !instruction.ends_frame);
        let reads = instruction.reads.iter().map(|read| (read.value, read.register.as_str()));
        for (value, register) in reads.chain(link.map(|link| (0, link))) {
            live.extend(self.function.units_of(register).iter().map(|&unit| (value, unit)));
        }
    }
}
