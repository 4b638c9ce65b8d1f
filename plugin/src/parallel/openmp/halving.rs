//! Loops that are short whatever their input is, as each pass uses up a bit of a number.

use crate::analysis::flow::LoopId;
use crate::analysis::slope::{Slope, Slopes};
use auspex_llvm::Opcode::*;
use auspex_llvm::{Instruction, Value};

const MAX_DEPTH: u32 = 6;

/// The most passes of a loop that goes on only while `test` keeps its result, if it ends at all.
pub fn most<'ir>(slopes: &Slopes<'_, 'ir>, id: LoopId, test: Value<'ir>) -> Option<i64> {
    let terms = test.as_opcode(LLVMICmp)?.operands().flat_map(|side| slopes.linear(side).terms);
    let varying = terms.map(|term| term.value).filter(|&it| slopes.of(it, id) != Slope::Flat);
    let tested: Vec<Value> = varying.collect();
    tested.iter().all(|&it| slopes.flow.carrier(it) == Some(id)).then_some(())?;
    let bits = i64::from(tested.first()?.integer_bits());
    let next = |carried| slopes.flow.next_value(carried);
    match tested[..] {
        [only] => {
            let step = next(only)?.as_instruction()?;
            let is_euclid = matches!(step.opcode(), LLVMSRem | LLVMURem)
                && step.operand(1) == only
                && next(step.operand(0)) == Some(only);
            if is_euclid {
                Some(bits * 3 / 2)
            } else {
                spends_a_bit(slopes, only, step).then_some(bits)
            }
        }
        [low, high] => {
            let search = Search { slopes, ends: [low, high] };
            search.narrows([next(low)?, next(high)?], 0).then_some(bits + 1)
        }
        _ => None,
    }
}

/// Whether the number settles or overflows within as many steps as it has bits. An odd factor
/// that may wrap never settles: that is a generator of random numbers.
fn spends_a_bit<'ir>(slopes: &Slopes<'_, 'ir>, number: Value<'ir>, step: Instruction<'ir>) -> bool {
    let is_one_less = |other: Value<'ir>| {
        slopes.linear(other).plus(-1, &slopes.linear(number)).as_constant() == Some(-1)
    };
    let by = step.operands().nth(1).and_then(Value::as_i64).filter(|_| step.operand(0) == number);
    match (step.opcode(), by) {
        (LLVMLShr | LLVMAShr | LLVMShl, Some(1..)) | (LLVMSDiv | LLVMUDiv, Some(2..)) => true,
        (LLVMMul, Some(factor @ 2..)) => factor % 2 == 0 || step.keeps_signed_value(),
        (LLVMAnd, _) => step.operands().any(|it| it == number) && step.operands().any(is_one_less),
        _ => false,
    }
}

struct Search<'a, 'ir> {
    slopes: &'a Slopes<'a, 'ir>,
    ends: [Value<'ir>; 2],
}

impl<'ir> Search<'_, 'ir> {
    /// Whether each way through a pass moves an end to the middle, and neither anywhere else.
    fn narrows(&self, next: [Value<'ir>; 2], depth: u32) -> bool {
        let is_choice = |(value, end): (Value<'ir>, Value<'ir>)| {
            value
                .as_instruction()
                .filter(|it| value != end && matches!(it.opcode(), LLVMPHI | LLVMSelect))
        };
        let Some(choice) = next.into_iter().zip(self.ends).find_map(is_choice) else {
            let moves = next.map(|value| self.is_middle(value));
            return moves.contains(&true)
                && (0..2).all(|at| moves[at] || next[at] == self.ends[at]);
        };
        let ways = if choice.opcode() == LLVMPHI { choice.operands().len() } else { 2 };
        depth < MAX_DEPTH
            && (0..ways).all(|way| self.narrows(next.map(|it| along(it, choice, way)), depth + 1))
    }

    /// `(low + high) / 2` or `low + (high - low) / 2`, give or take one.
    fn is_middle(&self, value: Value<'ir>) -> bool {
        let sum = self.slopes.linear(value);
        let halved = |part: Value<'ir>| {
            let step = part.as_instruction()?;
            match (step.opcode(), step.operands().nth(1)?.as_i64()?) {
                (LLVMLShr | LLVMAShr, 1) | (LLVMSDiv | LLVMUDiv, 2) => Some(step.operand(0)),
                _ => None,
            }
        };
        let mut twice = self.slopes.linear(self.ends[0]).plus(1, &self.slopes.linear(self.ends[1]));
        for term in sum.terms {
            let (times, part) = halved(term.value).map_or((2, term.value), |whole| (1, whole));
            twice = twice.plus(-times * term.times, &self.slopes.linear(part));
        }
        sum.constant.abs() <= 1 && twice.as_constant().is_some_and(|rest| rest.abs() <= 1)
    }
}

/// What `value` is where `choice` takes its input of this number.
fn along<'ir>(value: Value<'ir>, choice: Instruction<'ir>, way: usize) -> Value<'ir> {
    let Some(other) = value.as_opcode(choice.opcode()) else { return value };
    if choice.opcode() == LLVMSelect {
        return if other.operand(0) == choice.operand(0) { other.operand(1 + way) } else { value };
    }
    let from = choice.incoming().nth(way).map(|(_, from)| from);
    let same_way = other.incoming().find(|&(_, block)| Some(block) == from);
    same_way.filter(|_| other.block() == choice.block()).map_or(value, |(input, _)| input)
}
