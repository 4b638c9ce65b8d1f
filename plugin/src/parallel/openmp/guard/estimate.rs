//! The likely work of a region, from a few of its iterations.

use super::mirror::{At, Guard, Sample};
use crate::analysis::slope::Slope;
use crate::parallel::openmp::length::Length;
use crate::parallel::openmp::nest::{ASSUMED_LENGTH, Nest};
use auspex_llvm::Opcode::*;
use auspex_llvm::Predicate::*;
use auspex_llvm::Value;

impl<'ir, 'to> Guard<'_, 'ir, 'to> {
    /// Simpson's rule, which is exact for up to three nested loops that follow the index.
    pub fn mean_iteration(&mut self, nest: &Nest<'ir>) -> Value<'to> {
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

    fn pass(&mut self, nest: &Nest<'ir>, sample: Sample) -> Value<'to> {
        nest.inner.iter().fold(self.out.real(nest.own_work()), |work, inner| {
            let length = self.length(inner, sample);
            let whole = self.out.binary(LLVMFMul, length, self.pass(inner, sample));
            self.out.binary(LLVMFAdd, work, self.scaled(whole, inner.share))
        })
    }

    pub fn length(&mut self, nest: &Nest<'ir>, sample: Sample) -> Value<'to> {
        let (out, at) = (self.out, At { sample, is_half_way: true });
        let at_least = |least, number| out.pick(LLVMIntSGT, number, out.integer(64, least));
        let length = match &nest.length {
            Length::Counted { distance, step } => {
                let distance = self.sum(distance, at);
                let step = self.sum(step, at);
                self.passes(distance, step)
            }
            &Length::Rows { start, end, .. } => {
                let [start, end] =
                    [(start, Sample::First), (end, Sample::Last)].map(|(offset, sample)| {
                        out.resize(self.value(offset, At { sample, ..at }), 64, true)
                    });
                let total = out.to_real(at_least(0, out.binary(LLVMSub, end, start)));
                return out.binary(LLVMFDiv, total, out.to_real(at_least(1, self.trips)));
            }
            other => self.number(other.as_constant().unwrap_or(ASSUMED_LENGTH)),
        };
        self.lengths.extend(nest.id.map(|id| ((id, sample), length)));
        out.to_real(length)
    }

    /// `distance / step`, rounded up.
    pub fn passes(&self, distance: Value<'to>, step: Value<'to>) -> Value<'to> {
        let at_least = |least, number| self.out.pick(LLVMIntSGT, number, self.number(least));
        let (distance, step) = (at_least(0, distance), at_least(1, step));
        let spare = self.out.binary(LLVMSub, step, self.number(1));
        self.out.binary(LLVMUDiv, self.out.binary(LLVMAdd, distance, spare), step)
    }
}
