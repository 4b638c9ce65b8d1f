//! Computes values of the sketch before the region starts. A load that the region might not make
//! reads a zero on the stack instead.

use crate::analysis::flow::LoopId;
use crate::analysis::linear::Linear;
use crate::parallel::openmp::analysis::Analysis;
use crate::parallel::openmp::foresight::Reading;
use crate::parallel::openmp::layout::Parallel;
use crate::parallel::openmp::premise::Premise;
use crate::parallel::openmp::runtime::{OUTLINED_CAPTURES, trips_to};
use auspex_llvm::Opcode::{self, *};
use auspex_llvm::Predicate::*;
use auspex_llvm::{Block, Builder, Instruction, Type, Value};
use std::collections::HashMap;

/// The iterations taken for a worksharing loop whose count no guard can tell.
const ASSUMED_TRIPS: i64 = 1024;

/// The iteration of the worksharing loop that a value is computed for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sample {
    First,
    Middle,
    Last,
    /// The one that a tally has got to.
    Current,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct At {
    pub sample: Sample,
    /// Whether inner loops are half way, or at their start.
    pub is_half_way: bool,
}

const AT_START: At = At { sample: Sample::First, is_half_way: false };

pub struct Guard<'a, 'ir, 'to> {
    pub analysis: &'a Analysis<'a, 'ir>,
    pub out: &'a Builder<'to>,
    captures: &'a [Value<'to>],
    pub trips: Value<'to>,
    pub current: Value<'to>,
    pub lengths: HashMap<(LoopId, Sample), Value<'to>>,
    written: HashMap<(Value<'ir>, At), Value<'to>>,
    zero: Option<Value<'to>>,
    /// For each load that the loop might overwrite, whether it does not.
    pub unwritten: Vec<(Instruction<'ir>, Value<'to>)>,
    /// For each load that depends on a condition, whether it was made.
    pub made: Vec<Value<'to>>,
}

impl<'a, 'ir, 'to> Guard<'a, 'ir, 'to> {
    pub fn new(
        analysis: &'a Analysis<'a, 'ir>,
        out: &'a Builder<'to>,
        captures: &'a [Value<'to>],
    ) -> Self {
        let (trips, (lengths, written, zero, unwritten, made)) =
            (out.integer(64, 0), Default::default());
        let current = trips;
        Guard { analysis, out, captures, trips, current, lengths, written, zero, unwritten, made }
    }

    /// It fails if the middle iteration does not read one of its inputs.
    pub fn test(mut self, premise: &Premise<'ir>) -> Value<'to> {
        let (out, at) = (self.out, At { sample: Sample::Middle, is_half_way: false });
        if premise.clauses.is_empty() {
            return out.integer(1, 1);
        }
        self.trips = self.count_trips(premise.parallel);
        let holds = premise.write(out, self.trips, |input| self.value(input, at));
        self.made.iter().fold(holds, |all, &is_made| out.binary(LLVMAnd, all, is_made))
    }

    /// What `write` computes may not run, so nothing after it can use it.
    pub fn apart<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.written.clone(), self.zero, self.unwritten.clone(), self.made.clone());
        let result = write(self);
        (self.written, self.zero, self.unwritten, self.made) = before;
        result
    }

    pub fn number(&self, number: i64) -> Value<'to> {
        self.out.integer(64, number)
    }

    pub fn scaled(&self, real: Value<'to>, factor: f64) -> Value<'to> {
        if factor == 1.0 { real } else { self.out.binary(LLVMFMul, real, self.out.real(factor)) }
    }

    /// In the first pass of any common loop around it.
    pub fn count_trips(&mut self, parallel: Parallel<'ir>) -> Value<'to> {
        if !self.analysis.foresight.can_tell(parallel.last_index()) {
            return self.number(ASSUMED_TRIPS);
        }
        let trips = self.full_count(parallel);
        match self.is_reached(parallel.start.block(), AT_START) {
            Some(is_reached) => self.out.select(is_reached, trips, self.number(0)),
            None => trips,
        }
    }

    /// Even if the loop is not reached.
    pub fn full_count(&mut self, parallel: Parallel<'ir>) -> Value<'to> {
        let last = self.value(parallel.last_index(), AT_START);
        self.out.pick(LLVMIntSGT, trips_to(self.out, last, parallel.is_signed()), self.number(0))
    }

    pub fn sum(&mut self, sum: &Linear<'ir>, at: At) -> Value<'to> {
        sum.terms.iter().fold(self.number(sum.constant), |total, term| {
            let wide = self.out.resize(self.value(term.value, at), 64, term.is_signed);
            self.out.binary(LLVMAdd, total, self.out.binary(LLVMMul, wide, self.number(term.times)))
        })
    }

    fn is_reached(&mut self, block: Block<'ir>, at: At) -> Option<Value<'to>> {
        let (out, at) = (self.out, At { is_half_way: false, ..at });
        let conditions = self.analysis.foresight.conditions(block)?;
        // Premises speak of two iterations or more, and one needs no estimate.
        let in_loop = self.analysis.layout.parallel_around(block).is_some();
        let first = if in_loop {
            out.compare(LLVMIntSGT, self.trips, self.number(1))
        } else {
            out.integer(1, 1)
        };
        Some(conditions.into_iter().fold(first, |all, (condition, wanted)| {
            let holds =
                out.compare(LLVMIntEQ, self.value(condition, at), out.integer(1, wanted.into()));
            out.select(all, holds, out.integer(1, 0))
        }))
    }

    /// The sketch's `value`, which foresight has passed.
    pub fn value(&mut self, value: Value<'ir>, at: At) -> Value<'to> {
        if let Some(&written) = self.written.get(&(value, at)) {
            return written;
        }
        let written = self.translate(value, at);
        self.written.insert((value, at), written);
        written
    }

    fn type_of(&self, value: Value<'ir>) -> Type<'to> {
        if value.is_pointer() {
            self.out.pointer_type()
        } else {
            self.out.integer_type(value.integer_bits())
        }
    }

    fn translate(&mut self, value: Value<'ir>, at: At) -> Value<'to> {
        let (out, layout, bits) = (self.out, self.analysis.layout, value.integer_bits());
        if let Some(offset) = self.analysis.slopes.module.offset(value) {
            let bytes =
                offset.terms.iter().fold(self.number(offset.fixed), |bytes, &(index, stride)| {
                    let index = out.resize(self.value(index, at), 64, true);
                    out.binary(LLVMAdd, bytes, out.binary(LLVMMul, index, self.number(stride)))
                });
            return out.offset(self.value(offset.base, at), bytes);
        }
        if let Some(instruction) = value.as_instruction() {
            return self.compute(instruction, at);
        }
        if let Some(symbol) = value.as_symbol() {
            return out.module().variable(symbol.name()).expect("a sketch adds no variable").0;
        }
        match layout.function.parameters().skip(OUTLINED_CAPTURES).position(|it| it == value) {
            Some(place) => self.captures[place],
            None => {
                value.as_i64().map_or(out.zero(self.type_of(value)), |it| out.integer(bits, it))
            }
        }
    }

    fn compute(&mut self, instruction: Instruction<'ir>, at: At) -> Value<'to> {
        let (out, bits) = (self.out, instruction.integer_bits());
        match instruction.opcode() {
            LLVMPHI => return self.counter(*instruction, at),
            LLVMLoad => return self.load(instruction, at),
            _ => {}
        }
        let inputs = instruction.operands().filter(|input| input.as_function().is_none());
        let inputs: Vec<Value> = inputs.map(|input| self.value(input, at)).collect();
        match (instruction.opcode(), instruction.intrinsic_stem().unwrap_or_default()) {
            (_, b"smin") => out.pick(LLVMIntSLT, inputs[0], inputs[1]),
            (_, b"smax") => out.pick(LLVMIntSGT, inputs[0], inputs[1]),
            (_, b"umin") => out.pick(LLVMIntULT, inputs[0], inputs[1]),
            (_, b"umax") => out.pick(LLVMIntUGT, inputs[0], inputs[1]),
            (LLVMFreeze, _) => inputs[0],
            (LLVMSelect, _) => out.select(inputs[0], inputs[1], inputs[2]),
            (LLVMICmp, _) => {
                out.compare(instruction.predicate().expect("it compares"), inputs[0], inputs[1])
            }
            (opcode @ (LLVMSExt | LLVMZExt | LLVMTrunc | LLVMPtrToInt), _) => {
                out.resize(inputs[0], bits, opcode == LLVMSExt)
            }
            (opcode @ (LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem), _) => {
                self.divide(opcode, inputs[0], inputs[1])
            }
            (opcode @ (LLVMShl | LLVMLShr | LLVMAShr), _) => {
                let most = out.integer(bits, i64::from(bits) - 1);
                out.binary(opcode, inputs[0], out.pick(LLVMIntULT, inputs[1], most))
            }
            (opcode, _) => out.binary(opcode, inputs[0], inputs[1]),
        }
    }

    /// The same wherever the region's division is defined, and no trap elsewhere.
    fn divide(&self, opcode: Opcode, number: Value<'to>, by: Value<'to>) -> Value<'to> {
        let (out, bits) = (self.out, by.integer_bits());
        let is = |constant| out.compare(LLVMIntEQ, by, out.integer(bits, constant));
        let safe = out.select(is(0), out.integer(bits, 1), by);
        if matches!(opcode, LLVMUDiv | LLVMURem) {
            return out.binary(opcode, number, safe);
        }
        let negated = out.binary(LLVMSub, out.integer(bits, 0), number);
        let number = out.select(is(-1), negated, number);
        out.binary(opcode, number, out.select(is(-1), out.integer(bits, 1), safe))
    }

    fn counter(&mut self, carried: Value<'ir>, at: At) -> Value<'to> {
        let (out, analysis) = (self.out, self.analysis);
        let half = |count| out.binary(LLVMLShr, count, out.integer(64, 1));
        if analysis.layout.loops.iter().any(|parallel| parallel.index == carried) {
            let index = match at.sample {
                Sample::First => self.number(0),
                Sample::Middle => half(self.trips),
                Sample::Last => out.binary(LLVMSub, self.trips, self.number(1)),
                Sample::Current => self.current,
            };
            return out.resize(index, carried.integer_bits(), true);
        }
        let induction = analysis.slopes.induction(carried).expect("foresight knows only counters");
        let first = self.value(induction.first, at);
        let id = analysis.layout.flow.carrier(carried).filter(|_| at.is_half_way);
        let Some(&length) = id.and_then(|id| self.lengths.get(&(id, at.sample))) else {
            return first;
        };
        let moved = out.binary(LLVMMul, half(length), self.sum(&induction.step, at));
        if first.is_pointer() {
            return out.offset(first, moved);
        }
        out.binary(LLVMAdd, first, out.resize(moved, first.integer_bits(), true))
    }

    fn load(&mut self, load: Instruction<'ir>, mut at: At) -> Value<'to> {
        let (out, of, reading) =
            (self.out, self.type_of(*load), self.analysis.foresight.reading(load));
        if matches!(reading, Reading::AtFirst) {
            at.sample = Sample::First;
        }
        let address = self.value(load.operand(0), at);
        if matches!(reading, Reading::AtHand) {
            return out.peek(of, address);
        }
        let mut is_made = self.is_reached(load.block(), at).expect("foresight found conditions");
        if let Reading::IfUnwritten(premise) = &reading {
            is_made = out.binary(LLVMAnd, is_made, self.is_unwritten(load, premise));
        }
        self.made.push(is_made);
        let zero = *self.zero.get_or_insert_with(|| out.slot(out.integer(64, 0)));
        out.peek(of, out.select(is_made, address, zero))
    }

    fn is_unwritten(&mut self, load: Instruction<'ir>, premise: &Premise<'ir>) -> Value<'to> {
        if let Some(&(_, holds)) = self.unwritten.iter().find(|(other, _)| *other == load) {
            return holds;
        }
        let holds = Guard::new(self.analysis, self.out, self.captures).test(premise);
        self.unwritten.push((load, holds));
        holds
    }
}
