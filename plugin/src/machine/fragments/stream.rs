//! The machine code of a module as one line of steps, in which equal instructions are one piece.

use super::{InstructionSet, Reading};
use crate::analysis::functions::{is_listed_as_used, may_be_discarded};
use crate::analysis::heat;
use auspex_llvm::machine::{BackEnd, Code, Facts, MachineInstruction, Operand, Operation};
use auspex_llvm::{Attribute, Function};
use auspex_policy::tune::fragments::{Piece, Role, Step};
use rustc_hash::{FxHashMap, FxHashSet};

/// A rule in an unwind entry, with the distance from the last.
const NOTE_BYTES: i32 = 3;

#[derive(Default)]
pub struct Stream<'ir> {
    pub steps: Vec<Step>,
    pub pieces: Vec<Piece>,
    /// For each piece.
    pub readings: Vec<Reading<'ir>>,
    /// For each step, its instruction and then the notes on how that moves the stack pointer.
    pub instructions: Vec<Vec<MachineInstruction<'ir>>>,
    /// Each with its first step.
    hosts: Vec<(usize, Function<'ir>)>,
    /// Also by whether it follows the push of a constant.
    known: FxHashMap<(Operation<'ir>, bool), Option<u32>>,
    has_unwind_entries: bool,
    /// What one more jump at heat 1 is worth, in bytes.
    jump_toll: f32,
}

fn may_throw(call: &Operation) -> bool {
    let [Operand::Global { symbol, .. }] = call.operands[..] else { return true };
    symbol.0.as_function().is_none_or(|callee| !callee.has(Attribute::NoUnwind))
}

impl<'ir> Stream<'ir> {
    pub fn of(
        hosts: &[Function<'ir>],
        back_end: &'ir BackEnd,
        set: &dyn InstructionSet,
        has_unwind_entries: bool,
        jump_toll: f32,
    ) -> Self {
        let mut stream = Stream { has_unwind_entries, jump_toll, ..Stream::default() };
        for &host in hosts {
            let Some(code) = back_end.code(host) else { continue };
            let is_in_a_section_of_its_own = back_end.has_function_sections()
                || host.symbol().comdat_members() > 0
                || code.has_section_prefix()
                || is_listed_as_used(host);
            let guards_returns = host.string_attribute("sign-return-address") == Some(b"all")
                || host.string_attribute("zero-call-used-regs").is_some_and(|it| it != b"skip");
            let is_duplicated =
                host.symbol().has_equivalents() && host.symbol().comdat_members() > 0;
            let blank = Step {
                piece: None,
                saved: 0,
                toll: 0,
                may_call: !set.has_link_register() && !code.may_use_red_zone(),
                may_return: !guards_returns,
                may_pool: !is_in_a_section_of_its_own,
                duplicated: is_duplicated.then_some(stream.hosts.len() as u32),
            };
            stream.hosts.push((stream.steps.len(), host));
            stream.add_function(host, code, set, blank);
        }
        stream.push(Step::default(), Vec::new());
        stream.strand_lone_halves();
        stream
    }

    pub fn host_of(&self, step: usize) -> Function<'ir> {
        self.hosts[self.hosts.partition_point(|&(first, _)| first <= step) - 1].1
    }

    fn role(&self, step: &Step) -> Option<Role> {
        step.piece.map(|piece| self.pieces[piece as usize].role)
    }

    fn push(&mut self, step: Step, instructions: Vec<MachineInstruction<'ir>>) {
        self.steps.push(step);
        self.instructions.push(instructions);
    }

    fn add_function(
        &mut self,
        host: Function,
        code: Code<'ir>,
        set: &dyn InstructionSet,
        mut blank: Step,
    ) {
        // Notes that are only for a debugger must not count, or `-g` would change the code.
        let stores_notes = host.has(Attribute::UnwindTable) || !host.has(Attribute::NoUnwind);
        let free = set.has_link_register().then(|| code.where_dead(set.lost_in_a_call()));
        let mut block_start = self.steps.len();
        for instruction in code.instructions() {
            let facts = instruction.facts();
            if facts.starts_block {
                block_start = self.steps.len();
                if let Some(block) = instruction.source_block() {
                    blank.toll = (2.0 * self.jump_toll * heat::of_block(block)).round() as i32;
                }
                self.push(blank, Vec::new());
            }
            // Until the prologue has ended, an unwinder looks for the return address in its register.
            if free.is_some() && facts.builds_frame && (stores_notes || !facts.is_frame_note) {
                self.steps[block_start..].iter_mut().for_each(|step| step.may_call = false);
            }
            let last = self.steps.len() - 1;
            if facts.is_frame_note {
                if self.owns_next_note(last) {
                    self.instructions[last].push(instruction);
                    self.steps[last].saved += if stores_notes { NOTE_BYTES } else { 0 };
                }
            } else if !facts.emits_nothing {
                let after_push = self.role(&self.steps[last]) == Some(Role::Opens);
                let piece = self.piece(instruction, facts, set, after_push);
                let saved = piece.map_or(0, |piece| self.readings[piece as usize].jumped_bytes);
                let is_call = piece.is_some_and(|it| self.pieces[it as usize].role == Role::Call);
                let is_free = |free: &FxHashSet<_>| is_call || free.contains(&instruction);
                let may_call = free.as_ref().map_or(blank.may_call, is_free);
                self.push(
                    Step { piece, saved, may_call, ..blank },
                    piece.map_or_else(Vec::new, |_| vec![instruction]),
                );
            }
        }
    }

    /// The pop of a constant has a note only if the push has; any other is about the next call.
    fn owns_next_note(&self, step: usize) -> bool {
        let Some(reading) = self.steps[step].piece.map(|piece| &self.readings[piece as usize])
        else {
            return false;
        };
        reading.popped_bytes != 0
            && (reading.role != Role::Closes
                || self.instructions[step].len() < self.instructions[step - 1].len())
    }

    fn piece(
        &mut self,
        instruction: MachineInstruction<'ir>,
        facts: Facts,
        set: &dyn InstructionSet,
        after_push: bool,
    ) -> Option<u32> {
        (!facts.has_extras && !facts.builds_frame).then_some(())?;
        let key = (instruction.operation(facts)?, after_push);
        if let Some(&piece) = self.known.get(&key) {
            return piece;
        }
        let is_out_of_reach = |operand: &Operand| {
            let Operand::Global { symbol, .. } = *operand else { return false };
            // Arm's linkers skip a call to a weak function that is missing, which a jump cannot bear.
            let may_be_missing = symbol.is_interposable()
                && symbol.0.as_function().is_some_and(|it| !it.is_defined());
            // Only inline functions may count on a body that another object can supply.
            may_be_discarded(symbol)
                || may_be_missing
                || symbol.name().starts_with(b"auspex.shared.")
        };
        let reading = set
            .read(instruction, facts, &key.0)
            .filter(|_| !key.0.operands.iter().any(is_out_of_reach));
        let piece = reading.map(|reading| match reading.role {
            Role::Pop if after_push => {
                self.add_piece(Reading { role: Role::Closes, restores: None, ..reading })
            }
            Role::Call => self.add_piece(Reading { may_throw: may_throw(&key.0), ..reading }),
            _ => self.add_piece(reading),
        });
        self.known.insert(key, piece);
        piece
    }

    fn add_piece(&mut self, reading: Reading<'ir>) -> u32 {
        // A return names the registers of its result, which makes no difference to its code.
        let is_return =
            |other: &Reading| other.role == Role::Exit && other.jumped.operands.is_empty();
        if let Some(same) =
            is_return(&reading).then(|| self.readings.iter().position(is_return)).flatten()
        {
            return same as u32;
        }
        let notes = match self.has_unwind_entries {
            true => {
                NOTE_BYTES
                    * (i32::from(reading.popped_bytes != 0) + i32::from(reading.restores.is_some()))
            }
            false => 0,
        };
        self.pieces.push(Piece {
            role: reading.role,
            jumped_bytes: reading.jumped_bytes + notes,
            called_bytes: reading.called_bytes + notes,
        });
        self.readings.push(reading);
        self.pieces.len() as u32 - 1
    }

    /// Half a pair stays in its host: a constant that is not popped at once is an argument.
    fn strand_lone_halves(&mut self) {
        for index in 1..self.steps.len() {
            match (self.role(&self.steps[index - 1]), self.role(&self.steps[index])) {
                (Some(Role::Opens), Some(Role::Closes)) => {}
                (Some(Role::Opens), _) => self.steps[index - 1].piece = None,
                (_, Some(Role::Closes)) => self.steps[index].piece = None,
                _ => {}
            }
        }
    }
}
