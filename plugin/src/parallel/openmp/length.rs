//! How many times an inner loop runs.

use super::foresight::Foresight;
use super::halving;
use crate::analysis::flow::{Flow, LoopId, closure};
use crate::analysis::linear::Linear;
use crate::analysis::slope::{Slope, Slopes};
use crate::analysis::trips::Race;
use auspex_llvm::{Block, Instruction, Opcode, Value};

/// The length taken for a loop that halves or doubles a number.
const HALVINGS: i64 = 16;

pub enum Length<'ir> {
    Constant(i64),
    /// It halves or doubles a number, at most so many times.
    Halving(i64),
    /// `distance / step`, rounded up.
    Counted {
        distance: Linear<'ir>,
        step: Linear<'ir>,
    },
    /// From `offsets[i]` to `offsets[i + 1]`, so that two loads give the sum over all `i`.
    Rows {
        start: Value<'ir>,
        end: Value<'ir>,
        distance: Linear<'ir>,
    },
    Unknown,
}

impl Length<'_> {
    /// Where it is the same whatever the input is, or nearly so.
    pub fn as_constant(&self) -> Option<i64> {
        match *self {
            Length::Constant(length) => Some(length),
            Length::Halving(_) => Some(HALVINGS),
            _ => None,
        }
    }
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
        let tests_at =
            |&exit: &Block<'ir>| self.tests(id, exit).into_iter().map(move |it| (exit, it));
        let tests: Vec<(Block, (Value, bool))> = certain.flat_map(tests_at).collect();
        let may_end_sooner = exits.len() > 1 || tests.len() > 1;
        let count = |&(exit, (test, stays)): &(Block<'ir>, (Value<'ir>, bool))| {
            self.count(id, exit, test.as_instruction()?, stays)
        };
        if let Some(length) = tests.iter().find_map(count) {
            return (length, may_end_sooner);
        }
        let most = tests.iter().find_map(|&(_, (test, _))| halving::most(self.slopes, id, test));
        (most.map_or(Length::Unknown, Length::Halving), false)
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

    fn count(
        &self,
        id: LoopId,
        exit: Block<'ir>,
        test: Instruction<'ir>,
        stays: bool,
    ) -> Option<Length<'ir>> {
        let race = Race::of(self.slopes, id, test)?;
        let Race { distance, step, .. } = race.exact(test.predicate()?, stays)?;
        // The body of `do ... while` has run once by the first test.
        let is_after_body = exit != self.flow[id].header || self.flow[id].latches.contains(&exit);
        let length = self.counted(distance.plus(is_after_body.into(), &step), step)?;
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
        is_rows.then(|| Length::Rows {
            start: start.value,
            end: end.value,
            distance: distance.clone(),
        })
    }
}
