//! Puts each fragment back in place of its call or jump. The result must be the old code, and
//! nothing may be able to tell the difference: no register, stack slot, unwinder or attacker.

use super::listing::{self, Entries, Instruction, Listing, Operand};
use super::liveness::Liveness;
use super::unwind::Rules;
use crate::target::Target;
use anyhow::{Context, Result, bail, ensure};
use std::collections::{BTreeMap, BTreeSet};

struct Convention {
    stack_pointer: &'static str,
    /// What a call pushes.
    pushed: i64,
    /// What it overwrites: the link register, and then those of a linker's veneer.
    overwritten: &'static [&'static str],
    /// Each jump, and the call that it stands for at the end of a called fragment.
    jumps: &'static [(&'static str, &'static str)],
}

const X86: Convention = Convention {
    stack_pointer: "RSP",
    pushed: 8,
    overwritten: &[],
    jumps: &[("TAILJMPd64", "CALL64pcrel32"), ("JMP64r", "CALL64r"), ("JMP64m", "CALL64m")],
};
const AARCH64: Convention = Convention {
    stack_pointer: "SP",
    pushed: 0,
    overwritten: &["LR", "X16", "X17"],
    jumps: &[("TCRETURNdi", "BL")],
};
const RISC_V: Convention = Convention {
    stack_pointer: "X2",
    pushed: 0,
    overwritten: &["X1"],
    jumps: &[("PseudoTAIL", "PseudoCALL")],
};

const THUMB: Convention =
    Convention { stack_pointer: "SP", pushed: 0, overwritten: &["LR", "R12"], jumps: &[] };

/// An instruction, with its place in its block and the rules that hold just before it.
struct Line<'a> {
    index: usize,
    instruction: &'a Instruction,
    rules: Rules,
}

/// One call or jump to a fragment.
struct Site<'a> {
    convention: &'a Convention,
    old: &'a Listing,
    new: &'a Listing,
    shared: &'a Listing,
    entry: &'a Line<'a>,
    /// What the old function did here, and what the fragment does.
    run: &'a [Line<'a>],
    body: &'a [Line<'a>],
}

pub fn fragments(target: Target, before: &[Listing], after: &[Listing]) -> Result<()> {
    let convention = match target {
        Target::X86 => &X86,
        Target::AArch64 => &AARCH64,
        Target::RiscV => &RISC_V,
        Target::Thumb => &THUMB,
        Target::Wasm => bail!("fragments on {target:?} cannot be checked"),
    };
    let entries = Entries::of(before, after)?;
    listing::each_pair(before, after, |old, new| check_host(convention, &entries, old, new))
}

fn lines<'a>(
    instructions: impl IntoIterator<Item = &'a Instruction>,
    mut rules: Rules,
) -> impl Iterator<Item = Line<'a>> {
    instructions.into_iter().enumerate().filter_map(move |(index, instruction)| {
        instruction.note.iter().for_each(|note| rules.apply(note));
        instruction.is_code().then(|| Line { index, instruction, rules: rules.clone() })
    })
}

/// From the start of a block to the instruction that leaves the function.
fn body<'a>(shared: &'a Listing, block: usize, on_entry: &Rules) -> Result<Vec<Line<'a>>> {
    let rest = shared.blocks[block..].iter().flat_map(|block| &block.instructions);
    let mut body = Vec::new();
    for line in lines(rest, on_entry.down_to(shared, block)) {
        let instruction = line.instruction;
        body.extend((instruction.name != "ANNOTATION_LABEL").then_some(line));
        if instruction.is_barrier || instruction.is_return {
            return Ok(body);
        }
    }
    bail!("a fragment has no end")
}

fn check_host(
    convention: &Convention,
    entries: &Entries,
    old: &Listing,
    new: &Listing,
) -> Result<()> {
    let on_entry = Rules::on_entry(convention.stack_pointer, convention.pushed);
    let (old_starts, new_starts) = (on_entry.along_edges(old), on_entry.along_edges(new));
    let link = convention.overwritten.first().copied();
    let liveness = link.map(|_| Liveness::of(old, link));
    let has_red_zone = link.is_none() && keeps_data_below_stack(old);
    for (block, (old_start, new_start)) in old_starts.into_iter().zip(new_starts).enumerate() {
        let old_lines: Vec<Line> = lines(&old.blocks[block].instructions, old_start).collect();
        let mut rest = &old_lines[..];
        let mut returns_at = BTreeSet::new();
        for line in lines(&new.blocks[block].instructions, new_start) {
            let Some((shared, start)) = entries.reached_by(line.instruction) else {
                let same = rest.split_off_first().context("an instruction is added")?;
                let name = &same.instruction.name;
                ensure!(same.instruction.form() == line.instruction.form(), "{name} is changed");
                ensure!(same.rules == line.rules, "the unwind rules change at {name}");
                continue;
            };
            let body = body(shared, start, &on_entry)?;
            let is_called = !line.instruction.is_return;
            let returns = is_called && !convention.is_jump(body[body.len() - 1].instruction);
            let run = rest.split_off(..body.len() - usize::from(returns));
            let run = run.filter(|run| !run.is_empty()).context("a fragment is not its run")?;
            let site = Site { convention, old, new, shared, entry: &line, run, body: &body };
            listing::check_neighbours(old, shared)?;
            site.check_liveness(&old.blocks[block].instructions)?;
            if is_called {
                ensure!(!has_red_zone, "a call overwrites the red zone");
                site.check_called(returns)?;
            } else {
                site.check_jumped()?;
            }
            returns_at.extend(returns.then(|| run[run.len() - 1].index));
        }
        ensure!(rest.is_empty(), "an instruction is lost");

        let lost: Vec<_> = convention.overwritten.iter().flat_map(|it| old.units_of(it)).collect();
        let mut is_needed = false;
        if let Some(liveness) = &liveness {
            liveness.walk(block, |index, live| {
                is_needed |= returns_at.contains(&index)
                    && lost.iter().any(|&&unit| live.contains(&(0, unit)));
            });
        }
        ensure!(!is_needed, "a call overwrites a live register");
    }
    Ok(())
}

impl Convention {
    fn is_jump(&self, instruction: &Instruction) -> bool {
        self.jumps.iter().any(|(jump, _)| *jump == instruction.name)
    }
}

/// What an x86-64 instruction adds to the stack pointer, of those that may change it.
fn popped_bytes(instruction: &Instruction) -> Option<i64> {
    use Operand::{Number, Register};
    match (instruction.name.as_str(), &instruction.operands[..]) {
        ("PUSH64r" | "PUSH64i8" | "PUSH64i32", _) => Some(-8),
        ("POP64r", _) => Some(8),
        ("ADD64ri32" | "ADD64ri8", [Register(to), _, Number(bytes)]) if to == "RSP" => Some(*bytes),
        ("SUB64ri32" | "SUB64ri8", [Register(to), _, Number(bytes)]) if to == "RSP" => Some(-bytes),
        _ => None,
    }
}

/// The offset of each x86-64 address that is a distance from `base`.
fn offsets_from<'a>(function: &'a Listing, base: &'a str) -> impl Iterator<Item = i64> {
    use Operand::{Number, Register};
    let addresses = function.instructions().flat_map(|it| it.operands.windows(5));
    addresses.filter_map(move |address| match address {
        [Register(from), Number(_), Register(_), Number(at), Register(_)] if from == base => {
            Some(*at)
        }
        _ => None,
    })
}

fn keeps_data_below_stack(function: &Listing) -> bool {
    let prologue = function.instructions().filter(|it| it.builds_frame);
    let mut below_frame_pointer = prologue.skip_while(|it| it.name != "MOV64rr").peekable();
    let has_frame_pointer = below_frame_pointer.peek().is_some();
    let lowest: i64 = below_frame_pointer.filter_map(popped_bytes).sum();
    // A function that calls has no red zone, and may probe its stack or make its frame in a loop.
    !function.instructions().any(|it| it.is_call && !it.is_return)
        && (offsets_from(function, "RSP").any(|offset| offset < 0)
            || has_frame_pointer
                && function.frame_bytes + lowest <= 8
                && offsets_from(function, "RBP").any(|offset| offset < lowest))
}

impl Site<'_> {
    fn touches(&self, instruction: &Instruction, register: &str) -> (bool, bool) {
        let overlaps = |accesses| {
            let units = self.shared.units_in(accesses);
            self.shared.units_of(register).iter().any(|unit| units.contains(unit))
        };
        (overlaps(&instruction.reads), overlaps(&instruction.writes))
    }

    /// Later passes move code across the site by what it says that it reads and writes.
    fn check_liveness(&self, block: &[Instruction]) -> Result<()> {
        let (mut reads, mut writes) = (BTreeSet::new(), BTreeSet::new());
        for instruction in &block[self.run[0].index..=self.run[self.run.len() - 1].index] {
            reads.extend(self.old.units_in(&instruction.reads).difference(&writes));
            writes.extend(self.old.units_in(&instruction.writes));
        }
        let (entry, last) = (self.entry.instruction, self.run[self.run.len() - 1].instruction);
        ensure!(reads.is_subset(&self.new.units_in(&entry.reads)), "a call hides what it reads");
        ensure!(writes.is_subset(&self.new.units_in(&entry.writes)), "a call hides what it writes");
        let kept =
            (entry.mask.map(|it| &self.new.masks[it]), last.mask.map(|it| &self.old.masks[it]));
        ensure!(kept.0 == kept.1, "a call promises to keep other registers");
        Ok(())
    }

    fn check_called(&self, returns: bool) -> Result<()> {
        let Convention { stack_pointer, pushed, overwritten, jumps } = *self.convention;
        let last = &self.run[self.run.len() - 1];
        ensure!(self.entry.instruction.is_call, "a fragment is reached by neither call nor jump");
        let pops = popped_bytes(last.instruction).is_some();
        let rules = if pops { &self.run[0].rules } else { &last.rules };
        let is_link = |it: &String| {
            self.old
                .units_of(it)
                .iter()
                .any(|unit| self.old.units_of(overwritten[0]).contains(unit))
        };
        let is_saved = overwritten.is_empty() || rules.saved.keys().any(is_link);
        let is_found = is_saved || !returns || !self.old.has_unwind_table;
        ensure!(is_found, "an unwinder looks for the return address in its register");
        ensure!(self.entry.rules == *rules, "a call has other unwind rules");
        let is_listed = self.entry.instruction.may_throw || !last.instruction.may_throw;
        ensure!(is_listed, "a call that may throw leaves the table of call sites");
        let guards_returns = !["", "skip"].contains(&self.old.attribute("zero-call-used-regs"))
            || self.old.attribute("sign-return-address") == "all";
        ensure!(!(returns && guards_returns), "a fragment has a return that is not hardened");

        let (mut depth, mut deepest) = (0, 0);
        for (place, Line { instruction, rules, .. }) in self.body.iter().enumerate() {
            let expected = Rules::on_entry(stack_pointer, pushed + depth);
            ensure!(*rules == expected, "a fragment's unwind rules are wrong");
            let Some(old) = self.run.get(place).map(|line| line.instruction) else { break };
            let (mut name, mut operands) =
                (instruction.name.as_str(), instruction.operands.clone());
            if let Some((_, call)) = jumps.iter().find(|(jump, _)| *jump == name) {
                name = call;
                operands.truncate(if pushed == 0 { 1 } else { operands.len() });
            } else {
                ensure!(!instruction.is_call, "a fragment is on the stack during a call");
                let is_free = |it: &&str| self.touches(instruction, it) == (false, false);
                ensure!(overwritten.iter().all(is_free), "{name} uses what its call overwrites");
                let (_, moves_stack) = self.touches(instruction, stack_pointer);
                ensure!(
                    !moves_stack || popped_bytes(instruction).is_some(),
                    "{name} moves the stack"
                );
            }
            without_return_address(&mut operands, stack_pointer, pushed)?;
            ensure!((name, &operands[..]) == old.form(), "{} becomes {name}", old.name);
            ensure!(!old.is_label, "a label moves into a fragment");
            depth -= popped_bytes(instruction).unwrap_or(0);
            ensure!(depth >= 0, "a fragment pops its return address");
            deepest = deepest.max(depth);
        }
        ensure!(depth == 0, "a fragment leaves something on the stack");
        let added = if returns || deepest > 0 { pushed + deepest } else { 0 };
        let reported = self.new.reported_bytes - self.old.reported_bytes;
        ensure!(reported >= added, "-fstack-usage misses {} bytes", added - reported);
        Ok(())
    }

    /// The fragment's own rules must lead to the caller's frame and registers.
    fn check_jumped(&self) -> Result<()> {
        let Convention { stack_pointer, pushed, .. } = *self.convention;
        ensure!(self.entry.rules == self.run[0].rules, "a jump has other unwind rules");
        let (mut size, mut saved) = (pushed, BTreeMap::new());
        let mut popped_last = None;
        for (old, new) in self.run.iter().zip(self.body).rev() {
            let name = &old.instruction.name;
            ensure!(old.instruction.form() == new.instruction.form(), "{name} is changed");
            ensure!(!old.instruction.is_label, "a label moves into a fragment");
            let popped = popped_bytes(old.instruction).unwrap_or(0);
            size += popped;
            if let (8, [Operand::Register(register)]) = (popped, &old.instruction.operands[..]) {
                popped_last = Some(register);
                if self.old.saved.contains_key(register) || register == "RBP" {
                    saved.insert(register.clone(), -size);
                }
            } else if let Some(register) = popped_last.filter(|_| popped < 0) {
                // That pop only loaded a constant.
                saved.remove(register);
            }
            let rules = &new.rules;
            ensure!(rules.base == stack_pointer && rules.size == size, "{name} has a wrong frame");
            let is_right = saved.iter().all(|(register, at)| rules.saved.get(register) == Some(at));
            ensure!(
                is_right && rules.saved.len() == saved.len(),
                "{name} has wrong saved registers"
            );
        }
        Ok(())
    }
}

/// Makes addresses on the stack what they were before a call pushed `pushed` bytes.
fn without_return_address(
    operands: &mut [Operand],
    stack_pointer: &str,
    pushed: i64,
) -> Result<()> {
    let is_stack = |it: &Operand| matches!(it, Operand::Register(name) if name == stack_pointer);
    for index in 0..operands.len() {
        if pushed > 0 && is_stack(&operands[index]) {
            let Some(Operand::Number(offset)) = operands.get_mut(index + 3) else {
                bail!("a fragment sees the stack pointer move")
            };
            *offset -= pushed;
            ensure!(*offset >= 0, "a fragment reaches its return address");
        }
    }
    Ok(())
}
