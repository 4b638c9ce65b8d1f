//! Puts a number to the ceilings of a region's loops.

use super::mirror::{At, Guard, Sample};
use crate::analysis::linear::Linear;
use crate::parallel::openmp::analysis::Analysis;
use crate::parallel::openmp::ceiling::{Ceiling, Most, Passes};
use crate::parallel::openmp::layout::Parallel;
use auspex_llvm::Opcode::*;
use auspex_llvm::Predicate::*;
use auspex_llvm::{Builder, Value};

/// A tally runs on one thread, so it gives up at this much work.
const MAX_TALLY: f64 = (1 << 19) as f64;

/// No less than the work of running each worksharing loop once. It is infinite where the guard
/// could not read a length, and may be so from `limit` up.
pub fn write_bound<'to>(
    analysis: &Analysis,
    out: &Builder<'to>,
    captures: &[Value<'to>],
    limit: f64,
) -> Value<'to> {
    let Some(ceilings) = &analysis.ceilings else { return out.real(f64::INFINITY) };
    let part = |(&parallel, ceiling)| {
        Guard::new(analysis, out, captures).bound(parallel, ceiling, limit.min(MAX_TALLY))
    };
    let parts = analysis.layout.loops.iter().zip(ceilings).map(part);
    parts.reduce(|sum, part| out.binary(LLVMFAdd, sum, part)).expect("a region has a loop")
}

/// The iterations that a sum is wanted for.
#[derive(Clone, Copy)]
enum Span<'ir, 'to> {
    /// This index, from zero to this last value.
    All(Value<'ir>, Value<'to>),
    Current,
}

impl<'ir, 'to> Guard<'_, 'ir, 'to> {
    fn bound(mut self, parallel: Parallel<'ir>, ceiling: &Ceiling<'ir>, limit: f64) -> Value<'to> {
        let (out, one) = (self.out, self.number(1));
        self.trips = self.count_trips(parallel);
        let most_trips = match &ceiling.last_index {
            Some(last) => {
                let last = self.most(last, Span::All(parallel.index, one));
                out.binary(LLVMAdd, last, one)
            }
            None => self.full_count(parallel),
        };
        let counted = self.if_all_made(out.real(0.0));
        let work = if ceiling.is_tallied {
            let work = self.tally(ceiling, limit);
            let is_whole = out.compare(LLVMIntSLE, most_trips, self.trips);
            out.select(is_whole, work, out.real(f64::INFINITY))
        } else {
            let span = Span::All(parallel.index, out.binary(LLVMSub, most_trips, one));
            let each = self.worst_pass(ceiling.work, &ceiling.inner, span);
            out.binary(LLVMFMul, out.to_real(most_trips), each)
        };
        // No team is faster at a single iteration.
        let is_lone = out.compare(LLVMIntSLE, most_trips, one);
        out.select(is_lone, counted, self.if_all_made(work))
    }

    fn if_all_made(&self, work: Value<'to>) -> Value<'to> {
        let unknown = self.out.real(f64::INFINITY);
        self.made.iter().fold(work, |work, &is_made| self.out.select(is_made, work, unknown))
    }

    /// It stops at `limit`, so its cost is a share of that much work however large the input is.
    fn tally(&mut self, ceiling: &Ceiling<'ir>, limit: f64) -> Value<'to> {
        let (out, real) = (self.out, self.out.real(0.0).type_of());
        let least = self.scaled(out.to_real(self.trips), ceiling.work);
        let (index, sum) = (out.slot(self.number(0)), out.slot(least));
        let [test, add, done] = [(); 3].map(|()| out.new_block());
        out.jump(test);
        out.enter(test);
        self.current = out.load(out.integer_type(64), index);
        let so_far = out.load(real, sum);
        let has_more = out.compare(LLVMIntSLT, self.current, self.trips);
        out.branch(out.binary(LLVMAnd, has_more, out.is_below(so_far, limit)), add, done);

        out.enter(add);
        let pass = self.apart(|guard| {
            let pass = guard.worst_pass(0.0, &ceiling.inner, Span::Current);
            guard.if_all_made(pass)
        });
        out.store(out.binary(LLVMFAdd, so_far, pass), sum);
        out.store(out.binary(LLVMAdd, self.current, self.number(1)), index);
        out.jump(test);

        out.enter(done);
        out.select(has_more, out.real(f64::INFINITY), so_far)
    }

    fn worst_pass(&mut self, own: f64, inner: &[Passes<'ir>], span: Span<'ir, 'to>) -> Value<'to> {
        inner.iter().fold(self.out.real(own), |work, passes| {
            let (distance, step) =
                (self.most(&passes.distance, span), self.greatest(&passes.step, span));
            let length = self.out.to_real(self.passes(distance, step));
            let whole = self.out.binary(
                LLVMFMul,
                length,
                self.worst_pass(passes.work, &passes.inner, span),
            );
            self.out.binary(LLVMFAdd, work, whole)
        })
    }

    fn most(&mut self, most: &Most<'ir>, span: Span<'ir, 'to>) -> Value<'to> {
        let (test, both) = match most {
            Most::Sum(sum) => return self.greatest(sum, span),
            Most::Lesser(both) => (LLVMIntSLT, both),
            Most::Greater(both) => (LLVMIntSGT, both),
        };
        self.out.pick(test, self.most(&both[0], span), self.most(&both[1], span))
    }

    fn greatest(&mut self, sum: &Linear<'ir>, span: Span<'ir, 'to>) -> Value<'to> {
        let Span::All(index, last) = span else {
            return self.sum(sum, At { sample: Sample::Current, is_half_way: false });
        };
        let (moving, terms): (Vec<_>, _) = sum.terms.iter().partition(|term| term.value == index);
        let fixed = Linear { constant: sum.constant, terms };
        let rest = self.sum(&fixed, At { sample: Sample::Middle, is_half_way: false });
        let rise = self.number(moving.first().map_or(0, |term| term.times.max(0)));
        match rise.is_zero() {
            true => rest,
            false => self.out.binary(LLVMAdd, rest, self.out.binary(LLVMMul, last, rise)),
        }
    }
}
