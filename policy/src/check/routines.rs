//! Runs RISC-V's save and restore routines on symbolic registers, for each function that calls them.

use super::listing::{self, Entries, Instruction, Listing, Operand};
use super::unwind::Rules;
use Operand::{Number, Register};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;

#[derive(Clone, Default)]
struct Machine {
    /// From where it stood when the function was called.
    stack_pointer: i64,
    /// The register whose first value each slot holds.
    slots: BTreeMap<i64, String>,
    loaded: BTreeMap<String, String>,
}

pub fn routines(before: &[Listing], after: &[Listing]) -> Result<()> {
    let entries = Entries::of(before, after)?;
    listing::each_pair(before, after, |old, new| check_host(&entries, old, new))
}

fn check_host(entries: &Entries, old: &Listing, new: &Listing) -> Result<()> {
    ensure!(old.instructions().count() == new.instructions().count(), "its length changes");
    let (mut saves, mut restores) = (Vec::new(), Vec::new());
    for (was, is) in old.instructions().zip(new.instructions()) {
        let Some(entry) = entries.reached_by(is) else {
            ensure!(was.form() == is.form(), "{} is changed", was.name);
            continue;
        };
        listing::check_neighbours(old, entry.0)?;
        ensure!(was.name == is.name, "{} is changed", was.name);
        match was.symbol().unwrap_or_default() {
            name if name.starts_with("__riscv_save_") => saves.push(entry),
            name if name.starts_with("__riscv_restore_") => restores.push(entry),
            name => bail!("a call to {name} goes elsewhere"),
        }
    }
    let [save] = &saves[..] else {
        ensure!(saves.is_empty() && restores.is_empty(), "it does not save exactly once");
        return Ok(());
    };
    let is_needed =
        |it: &Instruction| it.symbol().is_some_and(|it| it.starts_with("__riscv_restore_"));
    ensure!(
        !new.instructions().any(is_needed),
        "it saves with one library and restores with another"
    );

    let mut saved = Machine::default();
    ensure!(
        saved.run(*save)?.operands[1..] == [Register("X5".into()), Number(0)],
        "a save goes astray"
    );
    for (register, offset) in old.saved.iter().filter(|(register, _)| register.starts_with('X')) {
        ensure!(saved.slots.get(offset) == Some(register), "{register} is not in its slot");
    }
    if let Some(own) = own_frame_bytes(old) {
        ensure!(own - saved.stack_pointer == old.frame_bytes, "its frame has another size");
    }
    for restore in restores {
        let mut machine = saved.clone();
        ensure!(machine.run(restore)?.is_return, "a restore does not return");
        ensure!(machine.stack_pointer == 0, "a restore leaves the stack pointer elsewhere");
        let is_whole = machine.loaded.iter().all(|(register, value)| register == value)
            && saved.slots.values().all(|register| machine.loaded.contains_key(register));
        ensure!(is_whole, "a restore does not undo the save");
    }
    Ok(())
}

/// What the prologue itself takes from the stack. `None` if that is not a sum of constants.
fn own_frame_bytes(function: &Listing) -> Option<i64> {
    let moves_stack = |it: &&Instruction| {
        it.builds_frame && !it.is_call && it.writes.iter().any(|written| written.register == "X2")
    };
    let bytes = |it: &Instruction| match (it.name.as_str(), &it.operands[..]) {
        ("ADDI", [_, _, Number(bytes)]) => Some(-bytes),
        _ => None,
    };
    function.instructions().filter(moves_stack).map(bytes).sum()
}

impl Machine {
    /// Gives the jump at the end.
    fn run<'a>(&mut self, (routines, block): (&'a Listing, usize)) -> Result<&'a Instruction> {
        let mut rules = Rules::on_entry("X2", 0).down_to(routines, block);
        for instruction in routines.blocks[block..].iter().flat_map(|block| &block.instructions) {
            if let Some(note) = &instruction.note {
                rules.apply(note);
            }
            if !instruction.is_code() || instruction.is_label {
                continue;
            }
            ensure!(rules.size == -self.stack_pointer, "a routine's unwind rules are wrong");
            let is_in_slot = |(register, offset)| self.slots.get(offset) == Some(register);
            ensure!(rules.saved.iter().all(is_in_slot), "an unwind rule names a wrong slot");
            match (instruction.name.as_str(), &instruction.operands[..]) {
                ("JALR" | "PseudoRET", _) => return Ok(instruction),
                (name, [Register(register), Register(base), Number(number)]) if base == "X2" => {
                    self.step(name, register, *number)?;
                }
                (name, _) => bail!("a routine holds {name}"),
            }
        }
        bail!("a routine has no end")
    }

    fn step(&mut self, name: &str, register: &str, number: i64) -> Result<()> {
        let address = self.stack_pointer + number;
        match name {
            "ADDI" if register == "X2" => {
                self.stack_pointer = address;
                // A signal may overwrite them.
                self.slots.retain(|&slot, _| slot >= address);
            }
            "SW" => {
                ensure!(number >= 0 && address <= -4, "{register} is saved outside the frame");
                self.slots.insert(address, register.into());
            }
            "LW" => {
                let value = self.slots.get(&address).context("a restore reads an empty slot")?;
                self.loaded.insert(register.into(), value.clone());
            }
            _ => bail!("a routine holds {name}"),
        }
        Ok(())
    }
}
