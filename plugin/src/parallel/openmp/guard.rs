//! Writes the code that estimates a region's work, and tests its premises, before it starts. A load
//! that the region might not make reads a zero on the stack instead.

use super::analysis::Analysis;
use super::foresight::Reading;
use super::layout::Parallel;
use super::length::Length;
use super::nest::{ASSUMED_LENGTH, Nest};
use super::premise::Premise;
use super::runtime::OUTLINED_CAPTURES;
use crate::analysis::flow::LoopId;
use crate::analysis::linear::Linear;
use crate::analysis::slope::Slope;
use auspex_llvm::Opcode::{self, *};
use auspex_llvm::Predicate::*;
use auspex_llvm::{Block, Builder, Instruction, Type, Value};
use auspex_policy::openmp::ladder::MAX_WORK;
use std::collections::HashMap;

/// The iterations taken for a worksharing loop whose count no guard can tell.
const ASSUMED_TRIPS: i64 = 1024;

/// Two `double`s.
pub struct Estimate<'to> {
    pub work: Value<'to>,
    pub trips: Value<'to>,
}

/// The iteration of the worksharing loop that a value is computed for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sample {
    First,
    Middle,
    Last,
    /// The one that a tally has got to.
    Current,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct At {
    sample: Sample,
    /// Whether inner loops are half way, or at their start.
    is_half_way: bool,
}

struct Guard<'a, 'ir, 'to> {
    analysis: &'a Analysis<'a, 'ir>,
    out: &'a Builder<'to>,
    captures: &'a [Value<'to>],
    trips: Value<'to>,
    current: Value<'to>,
    lengths: HashMap<(LoopId, Sample), Value<'to>>,
    written: HashMap<(Value<'ir>, At), Value<'to>>,
    zero: Option<Value<'to>>,
    /// For each load that the loop might overwrite, whether it does not.
    unwritten: Vec<(Instruction<'ir>, Value<'to>)>,
    /// For each load that depends on a condition, whether it was made.
    made: Vec<Value<'to>>,
}

/// Below `tally_limit`, the work of erratic loops is summed over every iteration, not sampled.
/// Where both parts are constants, nothing has been written.
pub fn write<'to>(
    analysis: &Analysis,
    out: &Builder<'to>,
    captures: &[Value<'to>],
    tally_limit: f64,
) -> Estimate<'to> {
    let mut guard = Guard::new(analysis, out, captures);
    let (mut work, mut most_trips) = (None, guard.trips);
    for (&parallel, nest) in analysis.layout.loops.iter().zip(&analysis.nests) {
        guard.trips = guard.count_trips(parallel);
        most_trips = out.pick(LLVMIntSGT, guard.trips, most_trips);
        let mut part = out.binary(LLVMFMul, out.to_real(guard.trips), guard.mean_iteration(nest));
        if tally_limit > 0.0 && nest.holds(&Nest::is_erratic) {
            part = guard.tally(nest, part, tally_limit);
        }
        // Without its lengths, a loop counts as too long to leave any core idle.
        for (_, is_unwritten) in std::mem::take(&mut guard.unwritten) {
            let is_short = out.compare(LLVMIntSLE, guard.trips, guard.number(1));
            let is_told = out.binary(LLVMOr, is_unwritten, is_short);
            part = out.select(is_told, part, out.real(2.0 * MAX_WORK));
        }
        work = Some(work.map_or(part, |work| out.binary(LLVMFAdd, work, part)));
    }
    Estimate { work: work.expect("a region has a loop"), trips: out.to_real(most_trips) }
}

/// Whether the region's iterations may run on any thread.
pub fn write_independence<'to>(
    analysis: &Analysis,
    out: &Builder<'to>,
    captures: &[Value<'to>],
) -> Value<'to> {
    analysis.premises.iter().fold(out.integer(1, 1), |all, premise| {
        out.binary(LLVMAnd, all, Guard::new(analysis, out, captures).test(premise))
    })
}

impl<'a, 'ir, 'to> Guard<'a, 'ir, 'to> {
    fn new(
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
    fn test(mut self, premise: &Premise<'ir>) -> Value<'to> {
        let (out, at) = (self.out, At { sample: Sample::Middle, is_half_way: false });
        if premise.clauses.is_empty() {
            return out.integer(1, 1);
        }
        self.trips = self.count_trips(premise.parallel);
        let holds = premise.write(out, self.trips, |input| self.value(input, at));
        self.made.iter().fold(holds, |all, &is_made| out.binary(LLVMAnd, all, is_made))
    }

    fn number(&self, number: i64) -> Value<'to> {
        self.out.integer(64, number)
    }

    fn scaled(&self, real: Value<'to>, factor: f64) -> Value<'to> {
        if factor == 1.0 { real } else { self.out.binary(LLVMFMul, real, self.out.real(factor)) }
    }

    fn count_trips(&mut self, parallel: Parallel<'ir>) -> Value<'to> {
        let (out, at) = (self.out, At { sample: Sample::First, is_half_way: false });
        if !self.analysis.foresight.can_tell(parallel.last_index()) {
            return self.number(ASSUMED_TRIPS);
        }
        let last = out.resize(self.value(parallel.last_index(), at), 64, parallel.is_signed());
        let trips = out.pick(LLVMIntSGT, out.binary(LLVMAdd, last, self.number(1)), self.number(0));
        match self.is_reached(parallel.start.block(), at) {
            Some(is_reached) => out.select(is_reached, trips, self.number(0)),
            None => trips,
        }
    }

    /// Simpson's rule, which is exact for up to three nested loops that follow the index.
    fn mean_iteration(&mut self, nest: &Nest<'ir>) -> Value<'to> {
        let follows_index = |inner: &Nest| {
            matches!(inner.length, Length::Counted { .. }) && inner.trend != Slope::Flat
        };
        let middle = self.pass(nest, Sample::Middle);
        if !nest.holds(&follows_index) {
            return middle;
        }
        let (first, last) = (self.pass(nest, Sample::First), self.pass(nest, Sample::Last));
        let ends = self.scaled(self.out.binary(LLVMFAdd, first, last), 1.0 / 6.0);
        self.out.binary(LLVMFAdd, ends, self.scaled(middle, 4.0 / 6.0))
    }

    /// It stops at `limit`, so its cost is a share of that much work however large the input is.
    fn tally(&mut self, nest: &Nest<'ir>, sampled: Value<'to>, limit: f64) -> Value<'to> {
        let out = self.out;
        let work = out.slot(sampled);
        let least = self.scaled(out.to_real(self.trips), nest.own_work());
        // What is written from here on may not run.
        let before = (self.written.clone(), self.zero, self.unwritten.clone());
        out.when(out.is_below(least, limit), || {
            let (index, sum) = (out.slot(self.number(0)), out.slot(out.real(0.0)));
            let [test, add, done] = [(); 3].map(|()| out.new_block());
            out.jump(test);
            out.enter(test);
            self.current = out.load(out.integer_type(64), index);
            let so_far = out.load(sampled.type_of(), sum);
            let has_more = out.compare(LLVMIntSLT, self.current, self.trips);
            out.branch(out.binary(LLVMAnd, has_more, out.is_below(so_far, limit)), add, done);

            out.enter(add);
            out.store(out.binary(LLVMFAdd, so_far, self.pass(nest, Sample::Current)), sum);
            out.store(out.binary(LLVMAdd, self.current, self.number(1)), index);
            out.jump(test);

            out.enter(done);
            let at_least = out.select(out.is_below(sampled, limit), so_far, sampled);
            out.store(out.select(has_more, at_least, so_far), work);
        });
        (self.written, self.zero, self.unwritten) = before;
        out.load(sampled.type_of(), work)
    }

    fn pass(&mut self, nest: &Nest<'ir>, sample: Sample) -> Value<'to> {
        nest.inner.iter().fold(self.out.real(nest.own_work()), |work, inner| {
            let length = self.length(inner, sample);
            let whole = self.out.binary(LLVMFMul, length, self.pass(inner, sample));
            self.out.binary(LLVMFAdd, work, self.scaled(whole, inner.share))
        })
    }

    fn length(&mut self, nest: &Nest<'ir>, sample: Sample) -> Value<'to> {
        let (out, at) = (self.out, At { sample, is_half_way: true });
        let at_least = |least, number| out.pick(LLVMIntSGT, number, out.integer(64, least));
        let length = match &nest.length {
            Length::Constant(length) => self.number(*length),
            Length::Unknown => self.number(ASSUMED_LENGTH),
            Length::Counted { distance, step } => {
                let distance = at_least(0, self.sum(distance, at));
                let step = at_least(1, self.sum(step, at));
                let spare = out.binary(LLVMSub, step, self.number(1));
                out.binary(LLVMUDiv, out.binary(LLVMAdd, distance, spare), step)
            }
            &Length::Rows { start, end } => {
                let [start, end] =
                    [(start, Sample::First), (end, Sample::Last)].map(|(offset, sample)| {
                        out.resize(self.value(offset, At { sample, ..at }), 64, true)
                    });
                let total = out.to_real(at_least(0, out.binary(LLVMSub, end, start)));
                return out.binary(LLVMFDiv, total, out.to_real(at_least(1, self.trips)));
            }
        };
        self.lengths.extend(nest.id.map(|id| ((id, sample), length)));
        out.to_real(length)
    }

    fn sum(&mut self, sum: &Linear<'ir>, at: At) -> Value<'to> {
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
    fn value(&mut self, value: Value<'ir>, at: At) -> Value<'to> {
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
