//! How many times an inner loop runs.

use super::foresight::Foresight;
use crate::analysis::flow::{Flow, LoopId, closure};
use crate::analysis::linear::Linear;
use crate::analysis::slope::{Slope, Slopes};
use crate::analysis::trips::Race;
use auspex_llvm::{Block, Instruction, Opcode, Value};

/// The length taken for a loop that halves or doubles a number.
const HALVINGS: i64 = 16;

pub enum Length<'ir> {
    Constant(i64),
    /// `distance / step`, rounded up.
    Counted {
        distance: Linear<'ir>,
        step: Linear<'ir>,
    },
    /// From `offsets[i]` to `offsets[i + 1]`, so that two loads give the sum over all `i`.
    Rows {
        start: Value<'ir>,
        end: Value<'ir>,
    },
    Unknown,
}

pub struct Measurer<'a, 'ir> {
    pub flow: &'a Flow<'ir>,
    pub slopes: &'a Slopes<'a, 'ir>,
    pub foresight: &'a Foresight<'a, 'ir>,
    /// The worksharing loop around.
    pub parallel: LoopId,
}

impl<'ir> Measurer<'_, 'ir> {
    /// The length or a bound on it, and whether the loop may end sooner.
    pub fn of_loop(&self, id: LoopId) -> (Length<'ir>, bool) {
        let exits: Vec<Block> = self.flow.exits(id).collect();
        let certain = exits.iter().filter(|&&exit| self.flow.always_runs(id, exit));
        let tests: Vec<(Value, bool)> = certain.flat_map(|&exit| self.tests(id, exit)).collect();
        let may_end_sooner = exits.len() > 1 || tests.len() > 1;
        match tests.iter().find_map(|&(test, stays)| self.count(id, test.as_instruction()?, stays))
        {
            Some(length) => (length, may_end_sooner),
            None if tests.iter().any(|&(test, _)| self.halves(id, test)) => {
                (Length::Constant(HALVINGS), false)
            }
            None => (Length::Unknown, false),
        }
    }

    /// A `memcpy` or the like, as a loop over 16 bytes at a time.
    pub fn of_fill(&self, call: Instruction<'ir>) -> Length<'ir> {
        let distance = Linear::of(self.slopes.module, call.operand(2), false);
        self.counted(distance, Linear { constant: 16, terms: Vec::new() })
            .unwrap_or(Length::Unknown)
    }

    /// The conditions that must all have their given value for the loop to go on.
    fn tests(&self, id: LoopId, exit: Block<'ir>) -> Vec<(Value<'ir>, bool)> {
        let branch = exit.terminator().as_opcode(Opcode::LLVMBr);
        let stays = exit.successors().next().is_some_and(|next| self.flow.contains(id, next));
        let parts = |test: Value<'ir>| match test.as_instruction().map(Instruction::opcode) {
            Some(Opcode::LLVMAnd) if stays => test.operands().collect(),
            Some(Opcode::LLVMOr) if !stays => test.operands().collect(),
            Some(Opcode::LLVMSelect) if test.operand(if stays { 2 } else { 1 }).is_integer() => {
                test.operands().filter(|part| !part.is_integer()).collect()
            }
            _ => Vec::new(),
        };
        let all = closure(branch.and_then(Instruction::condition), parts);
        all.into_iter().filter(|&test| parts(test).is_empty()).map(|test| (test, stays)).collect()
    }

    fn count(&self, id: LoopId, test: Instruction<'ir>, stays: bool) -> Option<Length<'ir>> {
        let race = Race::of(self.slopes, id, test)?;
        let Race { distance, step, .. } = race.exact(test.predicate()?, stays)?;
        let length = self.counted(distance, step)?;
        Some(self.as_rows(id, &length).unwrap_or(length))
    }

    fn counted(&self, distance: Linear<'ir>, step: Linear<'ir>) -> Option<Length<'ir>> {
        if let (Some(distance), Some(step @ 1..)) = (distance.as_constant(), step.as_constant()) {
            return Some(Length::Constant(distance.max(0).saturating_add(step - 1) / step));
        }
        let is_told =
            distance.terms.iter().chain(&step.terms).all(|it| self.foresight.can_tell(it.value));
        is_told.then_some(Length::Counted { distance, step })
    }

    fn as_rows(&self, id: LoopId, length: &Length<'ir>) -> Option<Length<'ir>> {
        let Length::Counted { distance, step } = length else { return None };
        let [first, second] = distance.terms[..] else { return None };
        let (end, start) = if first.times == 1 { (first, second) } else { (second, first) };
        let address = |load: Value<'ir>| Some(load.as_opcode(Opcode::LLVMLoad)?.operand(0));
        let (from, to) = (address(start.value)?, address(end.value)?);
        let apart = self.slopes.linear(to).plus(-1, &self.slopes.linear(from)).as_constant()?;
        let is_rows = (start.times, end.times, step.as_constant()) == (-1, 1, Some(1))
            && self.flow[id].parent == Some(self.parallel)
            && self.slopes.of(from, self.parallel) == Slope::Steady(apart);
        is_rows.then_some(Length::Rows { start: start.value, end: end.value })
    }

    /// Whether the test is of a number that loses or gains a bit each time, or of a binary search.
    fn halves(&self, id: LoopId, test: Value<'ir>) -> bool {
        use Opcode::*;
        let is_own = |value: &Value<'ir>| self.flow.carrier(*value) == Some(id);
        let sides = test.as_opcode(LLVMICmp).into_iter().flat_map(|test| test.operands());
        let terms = sides.flat_map(|side| self.slopes.linear(side).terms);
        let tested: Vec<Value> = terms.map(|term| term.value).filter(is_own).collect();
        let scales = |step: Instruction<'ir>| {
            matches!(step.opcode(), LLVMLShr | LLVMAShr | LLVMShl | LLVMSDiv | LLVMUDiv | LLVMMul)
                && step.operand(1).is_integer()
        };
        let shrinks = |&carried: &Value<'ir>| {
            let next = self.flow.next_value(carried).and_then(Value::as_instruction);
            next.is_some_and(|next| match next.opcode() {
                LLVMSRem | LLVMURem => next.operand(1) == carried,
                LLVMAnd => next.operands().any(|operand| operand == carried),
                _ => scales(next) && next.operand(0) == carried,
            })
        };
        let is_midpoint = |step: Instruction<'ir>| {
            let terms = || self.slopes.linear(step.operand(0)).terms;
            scales(step) && tested.iter().all(|&end| terms().iter().any(|it| it.value == end))
        };
        let mut steps = self.flow[id].blocks.iter().flat_map(|block| block.instructions());
        tested.iter().any(shrinks) || (tested.len() == 2 && steps.any(is_midpoint))
    }
}
