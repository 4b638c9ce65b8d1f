//! Runs RISC-V's save and restore routines on symbolic registers, for each function that calls them.

use super::listing::{self, Entries, Instruction, Listing, Operand};
use super::unwind::Rules;
use Operand::{Number, Register};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;

#[derive(Clone, Default)]
struct Machine {
    /// The bytes of a register.
    word: i64,
    /// From where it stood when the function was called.
    stack_pointer: i64,
    /// The register whose first value each slot holds.
    slots: BTreeMap<i64, String>,
    loaded: BTreeMap<String, String>,
}

pub fn routines(word: i64, before: &[Listing], after: &[Listing]) -> Result<()> {
    let entries = Entries::of(before, after)?;
    listing::each_pair(before, after, |old, new| check_host(word, &entries, old, new))
}

/// What a function runs in place of one call to libgcc, and what an unwinder believes at its start.
struct Routine<'a> {
    instructions: Vec<&'a Instruction>,
    /// Written out in a function, it has that one's rules.
    rules: Option<Rules>,
}

fn check_host(word: i64, entries: &Entries, old: &Listing, new: &Listing) -> Result<()> {
    let (mut saves, mut restores) = (Vec::new(), Vec::new());
    let mut rest = reachable(new).peekable();
    for was in reachable(old) {
        let is = rest.next().context("an instruction is lost")?;
        if was.form() == is.form() {
            continue;
        }
        let is_save = was.symbol().is_some_and(|name| name.starts_with("__riscv_save_"));
        ensure!(is_save || restores_by_library(was), "{} is changed", was.name);
        let routine = if let Some((routines, block)) = entries.reached_by(is) {
            listing::check_neighbours(old, routines)?;
            ensure!(was.name == is.name, "{} is changed", was.name);
            let instructions = routines.blocks[block..].iter().flat_map(|it| &it.instructions);
            let rules = Rules::on_entry("X2", 0).down_to(routines, block);
            Routine { instructions: instructions.collect(), rules: Some(rules) }
        } else {
            let mut instructions = vec![is];
            while let Some(next) = rest.next_if(|next| match is_save {
                true => matches!(&*next.name, "SW" | "SD") && next.builds_frame,
                false => !instructions[instructions.len() - 1].is_return,
            }) {
                instructions.push(next);
            }
            Routine { instructions, rules: None }
        };
        if is_save { &mut saves } else { &mut restores }.push(routine);
    }
    ensure!(rest.next().is_none(), "an instruction is added");
    let [save] = &saves[..] else {
        ensure!(saves.is_empty() && restores.is_empty(), "it does not save exactly once");
        return Ok(());
    };
    ensure!(!reachable(new).any(restores_by_library), "libgcc restores what it did not save");

    let mut saved = Machine { word, ..Machine::default() };
    let back = [Register("X0".into()), Register("X5".into()), Number(0)];
    let end = saved.run(save)?.map(|jump| &jump.operands[..]);
    ensure!(end == save.rules.is_some().then_some(&back), "a save goes astray");
    for (register, offset) in old.saved.iter().filter(|(register, _)| register.starts_with('X')) {
        ensure!(saved.slots.get(offset) == Some(register), "{register} is not in its slot");
    }
    if let Some(own) = own_frame_bytes(old) {
        ensure!(own - saved.stack_pointer == old.frame_bytes, "its frame has another size");
    }
    for restore in &restores {
        let mut machine = saved.clone();
        ensure!(machine.run(restore)?.is_some_and(|it| it.is_return), "a restore does not return");
        ensure!(machine.stack_pointer == 0, "a restore leaves the stack pointer elsewhere");
        let is_whole = machine.loaded.iter().all(|(register, value)| register == value)
            && saved.slots.values().all(|register| machine.loaded.contains_key(register));
        ensure!(is_whole, "a restore does not undo the save");
    }
    Ok(())
}

fn restores_by_library(instruction: &Instruction) -> bool {
    instruction.symbol().is_some_and(|name| name.starts_with("__riscv_restore_"))
}

/// Nothing in a block runs after a return.
fn reachable(function: &Listing) -> impl Iterator<Item = &Instruction> {
    let blocks = function.blocks.iter();
    blocks
        .flat_map(|block| block.instructions.split_inclusive(|it| it.is_return).next())
        .flatten()
        .filter(|it| it.note.is_none())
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
    /// Gives the jump at the end, if there is one.
    fn run<'a>(&mut self, routine: &Routine<'a>) -> Result<Option<&'a Instruction>> {
        let mut rules = routine.rules.clone();
        for &instruction in routine.instructions.iter().filter(|it| !it.is_label) {
            if let (Some(note), Some(rules)) = (&instruction.note, &mut rules) {
                rules.apply(note);
                continue;
            }
            if let Some(rules) = &rules {
                ensure!(rules.size == -self.stack_pointer, "a routine's unwind rules are wrong");
                let is_in_slot = |(register, offset)| self.slots.get(offset) == Some(register);
                ensure!(rules.saved.iter().all(is_in_slot), "an unwind rule names a wrong slot");
            }
            match (instruction.name.as_str(), &instruction.operands[..]) {
                ("JALR" | "PseudoRET", _) => return Ok(Some(instruction)),
                (name, [Register(register), Register(base), Number(number)]) if base == "X2" => {
                    self.step(name, register, *number)?;
                }
                (name, _) => bail!("a routine holds {name}"),
            }
        }
        Ok(None)
    }

    fn step(&mut self, name: &str, register: &str, number: i64) -> Result<()> {
        let address = self.stack_pointer + number;
        match (name, self.word) {
            ("ADDI", _) if register == "X2" => {
                self.stack_pointer = address;
                // A signal may overwrite them.
                self.slots.retain(|&slot, _| slot >= address);
            }
            ("SW", 4) | ("SD", 8) => {
                let is_slot = number >= 0 && address < 0 && address % self.word == 0;
                ensure!(is_slot, "{register} is saved outside the frame");
                self.slots.insert(address, register.into());
            }
            ("LW", 4) | ("LD", 8) => {
                let value = self.slots.get(&address).context("a restore reads an empty slot")?;
                self.loaded.insert(register.into(), value.clone());
            }
            _ => bail!("a routine holds {name}"),
        }
        Ok(())
    }
}
