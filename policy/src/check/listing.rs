//! One function's machine code as plain data. `plugin/llvm/shim/listing.cpp` writes it.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// The smallest part of a register. Two registers overlap if they share one.
pub type Unit = u32;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub name: String,
    pub section: String,
    /// Its COMDAT.
    pub group: String,
    pub is_local: bool,
    pub has_unwind_table: bool,
    pub attributes: BTreeMap<String, String>,
    pub frame_bytes: i64,
    /// What `-fstack-usage` says.
    pub reported_bytes: i64,
    /// The caller's registers that it saves, each with its offset from the top of the frame.
    pub saved: BTreeMap<String, i64>,
    pub blocks: Vec<Block>,
    /// For each kind of call, the registers that survive it.
    pub masks: Vec<BTreeSet<String>>,
    pub units: HashMap<String, Vec<Unit>>,
}

#[derive(Clone, Default, Deserialize)]
pub struct Block {
    pub successors: Vec<usize>,
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Instruction {
    /// If it has one, it is nothing else.
    pub note: Option<Note>,
    pub name: String,
    pub operands: Vec<Operand>,
    pub reads: Vec<Access>,
    pub writes: Vec<Access>,
    pub mask: Option<usize>,
    /// It gets an entry in the table of call sites.
    pub may_throw: bool,
    pub is_call: bool,
    pub is_return: bool,
    pub is_barrier: bool,
    pub is_label: bool,
    /// It changes memory or the machine, or depends on either.
    pub has_effects: bool,
    /// It only tells LLVM about liveness.
    pub is_void: bool,
    pub builds_frame: bool,
    pub ends_frame: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub enum Operand {
    Register(String),
    /// A virtual register that has no physical one yet.
    Value(u32),
    Number(i64),
    Symbol {
        name: String,
        offset: i64,
        flags: u32,
    },
    Other(u64),
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Access {
    pub register: String,
    /// The virtual register that lives there, or zero.
    pub value: u32,
    /// It is written before the instruction has read its inputs.
    pub is_early: bool,
    /// It is a part of the value, whose other parts live on.
    pub keeps_the_rest: bool,
}

/// A rule for unwinders.
#[derive(Clone, Deserialize)]
pub enum Note {
    Frame(String, i64),
    Base(String),
    Size(i64),
    Grow(i64),
    Saved(String, i64),
    Restored(String),
    Other(u32),
}

impl Listing {
    pub fn read(json: &[u8]) -> Result<Listing> {
        serde_json::from_slice(json).context("cannot read a listing of machine code")
    }

    pub(super) fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub(super) fn units_of(&self, register: &str) -> &[Unit] {
        self.units.get(register).map_or(&[], Vec::as_slice)
    }

    pub(super) fn units_in(&self, accesses: &[Access]) -> BTreeSet<Unit> {
        accesses.iter().flat_map(|access| self.units_of(&access.register)).copied().collect()
    }

    pub(super) fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }
}

impl Instruction {
    pub(super) fn is_code(&self) -> bool {
        self.note.is_none() && !self.is_void
    }

    pub(super) fn symbol(&self) -> Option<&str> {
        self.operands.iter().find_map(|operand| match operand {
            Operand::Symbol { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }

    /// The opcode and the operands, but for those of a return, which only name the result.
    pub(super) fn form(&self) -> (&str, &[Operand]) {
        (&self.name, if self.is_return && !self.is_call { &[] } else { &self.operands })
    }
}

/// The places at which code can enter the functions that a change has added.
pub struct Entries<'a>(HashMap<&'a str, (&'a Listing, usize)>);

impl<'a> Entries<'a> {
    pub fn of(before: &[Listing], after: &'a [Listing]) -> Result<Entries<'a>> {
        let old: HashSet<&str> = before.iter().map(|function| function.name.as_str()).collect();
        let mut entries = HashMap::new();
        for function in after.iter().filter(|function| !old.contains(function.name.as_str())) {
            ensure!(function.is_local, "another object could replace '{}'", function.name);
            entries.insert(function.name.as_str(), (function, 0));
            for (index, block) in function.blocks.iter().enumerate() {
                for (place, label) in block.instructions.iter().enumerate() {
                    if let Some(name) = label.symbol().filter(|_| label.is_label) {
                        ensure!(place == 0, "'{}' is entered inside a block", function.name);
                        entries.insert(name, (function, index));
                    }
                }
            }
        }
        Ok(Entries(entries))
    }

    /// The function and the block that a call or a jump goes to, if that is new code.
    pub fn reached_by(&self, instruction: &Instruction) -> Option<(&'a Listing, usize)> {
        self.0.get(instruction.symbol()?).copied()
    }
}

/// Calls `check` with each old function, as it was and as it is.
pub fn each_pair(
    before: &[Listing],
    after: &[Listing],
    mut check: impl FnMut(&Listing, &Listing) -> Result<()>,
) -> Result<()> {
    let now: HashMap<&str, &Listing> = after.iter().map(|it| (it.name.as_str(), it)).collect();
    for old in before {
        let new = now.get(old.name.as_str()).with_context(|| format!("'{}' is lost", old.name))?;
        let successors = |function: &Listing| {
            let leaves =
                |block: &Block| block.instructions.iter().any(|it| it.is_return && it.is_barrier);
            let next = |block: &Block| (!leaves(block)).then(|| block.successors.clone());
            function.blocks.iter().map(next).collect::<Vec<_>>()
        };
        ensure!(successors(old) == successors(new), "'{}' has other blocks", old.name);
        check(old, new).with_context(|| format!("in '{}'", old.name))?;
    }
    Ok(())
}

/// Whether `host` may run the code of `shared`, wherever a linker puts either.
pub fn check_neighbours(host: &Listing, shared: &Listing) -> Result<()> {
    ensure!(host.section.is_empty(), "code leaves its section");
    ensure!(shared.group.is_empty() || shared.group == host.group, "the linker may drop its code");
    ensure!(shared.has_unwind_table || !host.has_unwind_table, "code loses its unwind table");
    for name in ["target-cpu", "target-features"] {
        ensure!(host.attribute(name) == shared.attribute(name), "code gets another {name}");
    }
    ensure!(!host.attributes.contains_key("nooutline"), "it may not be outlined");
    Ok(())
}
