//! How long a loop runs, as a race between the two sides of the comparison that ends it.
//!
//!     for (i = a; i < n; i += 4)      distance: n - a      step: 4

use super::flow::LoopId;
use super::linear::Linear;
use super::slope::{Slope, Slopes};
use auspex_llvm::{Instruction, Predicate};

pub struct Race<'ir> {
    /// The right side less the left, at the first test.
    pub distance: Linear<'ir>,
    /// How much of it goes in each iteration.
    pub step: Linear<'ir>,
    /// How many of the loop's counters take part.
    pub counters: usize,
}

impl<'ir> Race<'ir> {
    /// `None` unless counters with steady steps are all that changes in the comparison.
    pub fn of(slopes: &Slopes<'_, 'ir>, id: LoopId, test: Instruction<'ir>) -> Option<Self> {
        use Predicate::*;
        let is_signed =
            !matches!(test.predicate()?, LLVMIntULT | LLVMIntULE | LLVMIntUGT | LLVMIntUGE);
        let side = |index| Linear::of(slopes.module, test.operand(index), is_signed);
        let gap = side(1).plus(-1, &side(0));
        let mut distance = Linear { constant: gap.constant, terms: Vec::new() };
        let (mut step, mut counters) = (Linear::default(), 0);
        for term in gap.terms {
            let mut part = Linear { constant: 0, terms: vec![term] };
            if slopes.flow.carrier(term.value) == Some(id) {
                let induction = slopes.induction(term.value)?;
                let first = Linear::of(slopes.module, induction.first, term.is_signed);
                part = Linear::default().plus(term.times, &first);
                step = step.plus(term.times.wrapping_neg(), &induction.step);
                counters += 1;
            }
            (slopes.of_sum(&part, id) == Slope::Flat).then_some(())?;
            distance = distance.plus(1, &part);
        }
        Some(Race { distance, step, counters })
    }

    /// The steps until both sides meet, to within one, if that is a constant.
    pub fn rough_length(&self) -> Option<f64> {
        let (distance, step) = (self.distance.as_constant()?, self.step.as_constant()?);
        (step != 0).then(|| (distance as f64 / step as f64).abs().max(1.0))
    }

    /// With both parts turned so that the loop runs `distance / step` times, rounded up. `stays`
    /// is the result of `predicate` that keeps it going. `None` if the sides move apart.
    pub fn exact(self, predicate: Predicate, stays: bool) -> Option<Self> {
        use Predicate::*;
        let Race { distance, step, counters } = self;
        let towards = step.terms.first().map_or(step.constant, |term| term.times).signum();
        let (direction, is_inclusive) = match (predicate, stays) {
            (LLVMIntSLT | LLVMIntULT, true) | (LLVMIntSGE | LLVMIntUGE, false) => (1, false),
            (LLVMIntSLE | LLVMIntULE, true) | (LLVMIntSGT | LLVMIntUGT, false) => (1, true),
            (LLVMIntSGT | LLVMIntUGT, true) | (LLVMIntSLE | LLVMIntULE, false) => (-1, false),
            (LLVMIntSGE | LLVMIntUGE, true) | (LLVMIntSLT | LLVMIntULT, false) => (-1, true),
            (LLVMIntNE, true) | (LLVMIntEQ, false) => (towards, false),
            _ => return None,
        };
        let end = Linear { constant: is_inclusive.into(), terms: Vec::new() };
        (towards != 0 && towards == direction).then(|| Race {
            distance: end.plus(direction, &distance),
            step: Linear::default().plus(direction, &step),
            counters,
        })
    }
}
