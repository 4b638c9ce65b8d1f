//! How often a loop of a kernel runs, or else what sets that.

use super::origins::{Origin, Origins};
use crate::analysis::flow::{Flow, LoopId};
use auspex_llvm::{Instruction, Opcode, Value};
use auspex_policy::device::Length;

/// Work-items in a group, where a loop's constant range is shared among them.
const ASSUMED_GROUP: f64 = 64.0;
/// The trips of a loop whose range comes from nothing but the counters of other loops.
const ASSUMED_TRIANGLE: f64 = 6.0;

#[derive(Clone, Copy)]
pub struct Trips {
    pub constant: f64,
    /// Multiplies the constant.
    pub length: Option<Length>,
}

/// A variable that an exit of the loop compares with a bound.
struct Counter<'ir> {
    first: Value<'ir>,
    update: Instruction<'ir>,
    step: Value<'ir>,
    bound: Value<'ir>,
    /// Whether the pass in which the counter reaches the bound still runs.
    reaches_bound: bool,
}

pub fn trips<'ir>(flow: &Flow<'ir>, origins: &Origins<'ir>, id: LoopId) -> Trips {
    let conditions = flow.exits(id).filter_map(|exit| exit.terminator().condition());
    let tests = conditions.flat_map(comparisons);
    let mut counters = tests.filter_map(|test| Counter::tested_by(test, flow, id));
    counters.next().map_or(Trips::of(Length::Data), |counter| counter.trips(origins))
}

/// Those of a condition such as `a < b && c < d`.
fn comparisons(condition: Value) -> Vec<Instruction> {
    let parts = std::iter::once(condition).chain(condition.operands());
    parts.filter_map(|part| part.as_opcode(Opcode::LLVMICmp)).collect()
}

fn without_casts(value: Value) -> Value {
    use Opcode::*;
    match value.as_instruction().map(Instruction::opcode) {
        Some(LLVMSExt | LLVMZExt | LLVMTrunc | LLVMFreeze) => value.operand(0),
        _ => value,
    }
}

impl Trips {
    fn of(length: Length) -> Trips {
        Trips { constant: 1.0, length: Some(length) }
    }
}

impl<'ir> Counter<'ir> {
    fn tested_by(test: Instruction<'ir>, flow: &Flow<'ir>, id: LoopId) -> Option<Self> {
        flow[id].header.phis().find_map(|phi| {
            let update = without_casts(flow.next_value(*phi)?).as_instruction()?;
            let is_counter = |value| [*phi, *update].contains(&without_casts(value));
            let other_of = |pair: Instruction<'ir>| match pair.operands().collect::<Vec<_>>()[..] {
                [counter, other] | [other, counter] if is_counter(counter) => Some(other),
                _ => None,
            };
            let (first, step, bound) =
                (flow.first_value(*phi)?, other_of(update)?, other_of(test)?);
            let reaches_bound = flow[id].latches.contains(&test.block())
                && test.operands().any(|operand| without_casts(operand) == *phi);
            Some(Counter { first, update, step, bound, reaches_bound })
        })
    }

    fn trips(&self, origins: &Origins<'ir>) -> Trips {
        if !matches!(self.update.opcode(), Opcode::LLVMAdd | Opcode::LLVMSub) {
            return Trips::of(Length::Logarithmic);
        }
        let (first, step) = (origins.of(self.first), origins.of(self.step));
        let range = first.with(origins.of(self.bound));
        let stride = self.step.as_i64().map(|step| (step as f64).abs().max(1.0));
        // A counter that starts at the work-item's place starts near zero.
        let start = self.first.as_i64().or((first.place && !first.data).then_some(0));
        if let (Some(start), Some(end)) = (start, self.bound.as_i64()) {
            let trips = (end as f64 - start as f64).abs() / stride.unwrap_or(ASSUMED_GROUP);
            return Trips {
                constant: (trips.ceil() + f64::from(self.reaches_bound)).max(1.0),
                length: None,
            };
        }
        let is_side = |origin: Origin| origin.global_size || origin.parameters & origins.sides != 0;
        let length = match () {
            // All work-items share a loop whose step is the global size.
            () if range.data || step.global_size => Length::Data,
            () if is_side(range) && stride.is_none() => Length::Tiles,
            () if is_side(range) => Length::Side,
            () if range.local_size => Length::Group,
            () if range.parameters != 0 => Length::Parameter,
            () if range.place => Length::Side,
            () => return Trips { constant: ASSUMED_TRIANGLE, length: None },
        };
        Trips { constant: stride.map_or(1.0, f64::recip), length: Some(length) }
    }
}
