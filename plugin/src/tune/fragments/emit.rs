//! Writes the chosen fragments, and puts a call or a jump in place of each run.

use super::stream::Stream;
use super::{InstructionSet, Reading};
use crate::llvm::machine::{BackEnd, Code, Label, Operand};
use crate::llvm::{Attribute, Function, Module};
use auspex_policy::files::digest;
use auspex_policy::tune::fragments::{Choice, Fragment, Role};
use rustc_hash::FxHashMap;

/// The frame of a fragment that holds only its return address, on x86-64.
const EMPTY_FRAME: i64 = 8;

pub struct Emitter<'a, 'ir> {
    back_end: &'ir BackEnd,
    module: Module<'ir>,
    set: &'a dyn InstructionSet,
    stream: &'a Stream<'ir>,
    /// New functions get its target and its kind of unwind table.
    pattern: Function<'ir>,
    pool: Option<Code<'ir>>,
    /// Where the pool holds each list of pieces.
    labels: FxHashMap<Vec<usize>, Label>,
}

impl<'a, 'ir> Emitter<'a, 'ir> {
    pub fn new(
        back_end: &'ir BackEnd,
        module: Module<'ir>,
        set: &'a dyn InstructionSet,
        stream: &'a Stream<'ir>,
        pattern: Function<'ir>,
    ) -> Self {
        Emitter { back_end, module, set, stream, pattern, pool: None, labels: FxHashMap::default() }
    }

    pub fn emit(mut self, choice: &Choice) {
        for (number, fragment) in choice.fragments.iter().enumerate() {
            let steps =
                &self.stream.steps[fragment.ends[0] + 1 - fragment.length..=fragment.ends[0]];
            let pieces: Vec<usize> =
                steps.iter().filter_map(|step| Some(step.piece? as usize)).collect();
            let target = if fragment.is_pooled {
                self.pooled(pieces.clone())
            } else {
                self.function(fragment, &pieces, number)
            };
            let entry = if self.last_role(&pieces) == Role::Exit {
                self.set.jump(target)
            } else {
                self.set.call(target)
            };
            for &end in &fragment.ends {
                // Where the last instruction stood, so that every note on the frame still precedes it.
                let old = self.stream.instructions[end + 1 - fragment.length..=end].concat();
                self.stream.instructions[end][0].replace(&old, &entry);
            }
        }
    }

    fn last_role(&self, pieces: &[usize]) -> Role {
        self.stream.readings[pieces[pieces.len() - 1]].role
    }

    fn pooled(&mut self, pieces: Vec<usize>) -> Operand<'ir> {
        if !self.labels.contains_key(&pieces) {
            let add = || {
                self.back_end
                    .add_code(self.pattern.add_blank_like("auspex.fragments", false), false)
            };
            let pool = self.pool.unwrap_or_else(add);
            self.pool = Some(pool);
            for (start, label) in self.write(pool, &pieces, true).into_iter().enumerate() {
                self.labels.entry(pieces[start..].to_vec()).or_insert(label);
            }
        }
        Operand::Label { label: self.labels[&pieces], flags: self.set.call_flags() }
    }

    fn function(&self, fragment: &Fragment, pieces: &[usize], number: usize) -> Operand<'ir> {
        let is_duplicated = fragment.ends.iter().any(|&end| self.stream.steps[end].is_duplicated);
        let shared_name = is_duplicated.then(|| self.shared_name(pieces)).flatten();
        let name = shared_name.clone().unwrap_or_else(|| format!("auspex.fragment.{number}"));
        let function = self.pattern.add_blank_like(&name, shared_name.is_some());
        self.write(self.back_end.add_code(function, shared_name.is_none()), pieces, false);
        Operand::Global { symbol: function.symbol(), offset: 0, flags: self.set.call_flags() }
    }

    /// A name that any module gives to this code and to no other. `None` if the code names
    /// something that may mean another thing elsewhere, as under `.symver`.
    fn shared_name(&self, pieces: &[usize]) -> Option<String> {
        let mut text =
            format!("{} {}", self.module.triple(), self.pattern.has(Attribute::UnwindTable));
        let is_exit = self.last_role(pieces) == Role::Exit;
        for reading in pieces.iter().map(|&piece| &self.stream.readings[piece]) {
            let operation = if is_exit { &reading.jumped } else { &reading.called };
            text +=
                &format!("\n{:?} {}", reading.role, self.back_end.opcode_name(operation.opcode));
            for operand in &operation.operands {
                text += &match *operand {
                    Operand::Register(register) => {
                        format!(" %{}", self.back_end.register_name(register))
                    }
                    Operand::Immediate(number) => format!(" {number}"),
                    _ if self.module.has_assembly() => return None,
                    Operand::Global { symbol, offset, flags }
                        if !symbol.is_local() && !symbol.name().is_empty() =>
                    {
                        format!(" \"{}\"+{offset}@{flags}", symbol.name().escape_ascii())
                    }
                    Operand::External { name, flags } => format!(" {name:?}@{flags}"),
                    _ => return None,
                };
            }
        }
        Some(format!("auspex.fragment.{}", &digest(&[text.as_bytes()])[..32]))
    }

    /// The notes on the frame follow from the code alone, and leave it as they found it.
    fn write(&self, code: Code<'ir>, pieces: &[usize], labelled: bool) -> Vec<Label> {
        let readings: Vec<&Reading> =
            pieces.iter().map(|&piece| &self.stream.readings[piece]).collect();
        let last = self.last_role(pieces);
        let mut frame =
            EMPTY_FRAME + readings.iter().map(|reading| reading.popped_bytes).sum::<i64>();
        code.start_block();
        if frame != EMPTY_FRAME {
            code.note_frame_size(frame);
        }
        let mut depth = frame;
        for reading in &readings {
            reading
                .restores
                .into_iter()
                .for_each(|register| code.note_register(register, Some(depth)));
            depth -= reading.popped_bytes;
        }

        let mut labels = Vec::new();
        for reading in readings {
            labels.extend(code.append(
                if last == Role::Exit { &reading.jumped } else { &reading.called },
                labelled,
            ));
            if reading.popped_bytes != 0 {
                frame -= reading.popped_bytes;
                code.note_frame_size(frame);
            }
            reading.restores.into_iter().for_each(|register| code.note_register(register, None));
        }
        if !matches!(last, Role::Call | Role::Exit) {
            code.append(&self.set.leave(), false);
        }
        labels
    }
}
