//! Writes the chosen fragments, and puts a call or a jump in place of each run.

use super::stream::Stream;
use super::{InstructionSet, Reading};
use auspex_llvm::Function;
use auspex_llvm::machine::{BackEnd, Code, Label, Operand};
use auspex_policy::tune::fragments::{self, Fragment, Role};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Emitter<'a, 'ir> {
    back_end: &'ir BackEnd,
    set: &'a dyn InstructionSet,
    stream: &'a Stream<'ir>,
    /// New functions get its target and its kind of unwind table.
    pattern: Function<'ir>,
    pool: Option<Code<'ir>>,
    /// The lists of pieces that the pool will hold, and where it holds those written so far.
    wanted: FxHashSet<Vec<usize>>,
    labels: FxHashMap<Vec<usize>, Label>,
}

impl<'a, 'ir> Emitter<'a, 'ir> {
    pub fn new(
        back_end: &'ir BackEnd,
        set: &'a dyn InstructionSet,
        stream: &'a Stream<'ir>,
        pattern: Function<'ir>,
    ) -> Self {
        let (wanted, labels) = Default::default();
        Emitter { back_end, set, stream, pattern, pool: None, wanted, labels }
    }

    pub fn emit(mut self, chosen: &[Fragment]) {
        let pooled = chosen.iter().filter(|fragment| fragment.is_pooled);
        self.wanted = pooled.map(|fragment| self.pieces(fragment)).collect();
        let mut depths: FxHashMap<Function, i64> = FxHashMap::default();
        for (number, fragment) in chosen.iter().enumerate() {
            let pieces = self.pieces(fragment);
            let target = if fragment.is_pooled {
                self.pooled(&pieces)
            } else {
                self.function(fragment, &pieces, number)
            };
            let entry = if self.last(&pieces).role == Role::Exit {
                self.set.jump(target)
            } else {
                self.set.call(target)
            };
            for &end in &fragment.ends {
                // Where the last instruction stood, so that every note on the frame still precedes it.
                let old = self.stream.instructions[end + 1 - fragment.length..=end].concat();
                self.stream.instructions[end][0].replace(&old, &entry);
                let depth = depths.entry(self.stream.host_of(end)).or_default();
                *depth = self.added_depth(&pieces).max(*depth);
            }
        }
        for (host, depth) in depths {
            self.back_end.code(host).inspect(|code| code.report_stack(depth as u64));
        }
    }

    fn pieces(&self, fragment: &Fragment) -> Vec<usize> {
        let steps = &self.stream.steps[fragment.ends[0] + 1 - fragment.length..=fragment.ends[0]];
        steps.iter().filter_map(|step| Some(step.piece? as usize)).collect()
    }

    fn last(&self, pieces: &[usize]) -> &'a Reading<'ir> {
        &self.stream.readings[pieces[pieces.len() - 1]]
    }

    /// The frame of a fragment that holds only its return address.
    fn empty_frame(&self) -> i64 {
        if self.set.has_link_register() { 0 } else { 8 }
    }

    /// How far the fragment reaches below its host's frame, but for a call that the host made anyway.
    fn added_depth(&self, pieces: &[usize]) -> i64 {
        let pushed = pieces.iter().map(|&piece| -self.stream.readings[piece].popped_bytes);
        match (self.last(pieces).role, pushed.max().unwrap_or(0)) {
            (Role::Exit, _) | (Role::Call, 0) => 0,
            (_, pushed) => self.empty_frame() + pushed,
        }
    }

    fn pooled(&mut self, pieces: &[usize]) -> Operand<'ir> {
        if !self.labels.contains_key(pieces) {
            let blank = || self.pattern.add_blank_like("auspex.fragments", None);
            let pool = self.pool.unwrap_or_else(|| self.back_end.add_code(blank(), false));
            self.pool = Some(pool);
            let is_entry =
                |rest: &[usize]| self.wanted.contains(rest) && !self.labels.contains_key(rest);
            for (start, label) in self.write(pool, pieces, is_entry) {
                self.labels.insert(pieces[start..].to_vec(), label);
            }
        }
        Operand::Label { label: self.labels[pieces], flags: self.set.call_flags() }
    }

    fn function(&self, fragment: &Fragment, pieces: &[usize], number: usize) -> Operand<'ir> {
        let owner = fragments::owner(&self.stream.steps, fragment.ends.iter().copied());
        let owner = owner.map(|_| self.stream.host_of(fragment.ends[0]));
        let function = self.pattern.add_blank_like(&format!("auspex.fragment.{number}"), owner);
        let stays_in_text = fragment.ends.iter().all(|&end| self.stream.steps[end].may_pool);
        self.write(self.back_end.add_code(function, !stays_in_text), pieces, |_| false);
        // The function is `nounwind`, to need no unwind entry. A table of call sites would leave out
        // a call that named it, and an exception from there would end the program.
        let flags = self.set.call_flags();
        match self.last(pieces).may_throw {
            true => Operand::Label { label: self.back_end.label(function), flags },
            false => Operand::Global { symbol: function.symbol(), offset: 0, flags },
        }
    }

    /// Gives the label of the start, and of each later piece whose rest `is_entry`. The notes on the
    /// frame follow from the code alone, and leave it as they found it.
    fn write(
        &self,
        code: Code<'ir>,
        pieces: &[usize],
        is_entry: impl Fn(&[usize]) -> bool,
    ) -> Vec<(usize, Label)> {
        let readings: Vec<&Reading> =
            pieces.iter().map(|&piece| &self.stream.readings[piece]).collect();
        let last = self.last(pieces).role;
        let mut frame =
            self.empty_frame() + readings.iter().map(|reading| reading.popped_bytes).sum::<i64>();
        let mut labels = vec![(0, code.start_block())];
        if frame != self.empty_frame() {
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

        for (start, reading) in readings.into_iter().enumerate() {
            if start > 0 && is_entry(&pieces[start..]) {
                labels.push((start, code.start_block()));
            }
            code.append(if last == Role::Exit { &reading.jumped } else { &reading.called });
            if reading.popped_bytes != 0 {
                frame -= reading.popped_bytes;
                code.note_frame_size(frame);
            }
            reading.restores.into_iter().for_each(|register| code.note_register(register, None));
        }
        if !matches!(last, Role::Call | Role::Exit) {
            code.append(&self.set.leave());
        }
        labels
    }
}
