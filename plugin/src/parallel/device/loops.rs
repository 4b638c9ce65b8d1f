//! How often a loop of a kernel runs, or else what sets that.

use super::origins::{Origin, Origins};
use crate::analysis::flow::{Flow, LoopId};
use crate::analysis::linear::{Linear, Term};
use crate::analysis::{slope::Slopes, trips::Race};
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

pub fn trips<'ir>(slopes: &Slopes<'_, 'ir>, origins: &Origins<'ir>, id: LoopId) -> Trips {
    let flow = slopes.flow;
    let conditions = flow.exits(id).filter_map(|exit| exit.terminator().condition());
    let count = |test: Instruction<'ir>| match Race::of(slopes, id, test) {
        Some(race @ Race { counters: 1.., .. }) => {
            Some(Trips::of_race(race, flow[id].latches.contains(&test.block()), origins))
        }
        _ => tests_a_scaled_value(flow, id, test).then(|| Trips::of(Length::Logarithmic)),
    };
    conditions.flat_map(comparisons).find_map(count).unwrap_or(Trips::of(Length::Data))
}

/// Those of a condition such as `a < b && c < d`.
fn comparisons(condition: Value) -> Vec<Instruction> {
    let parts = std::iter::once(condition).chain(condition.operands());
    parts.filter_map(|part| part.as_opcode(Opcode::LLVMICmp)).collect()
}

/// As in `i >>= 1` or `i *= 2`.
fn tests_a_scaled_value<'ir>(flow: &Flow<'ir>, id: LoopId, test: Instruction<'ir>) -> bool {
    use Opcode::*;
    let without_cast = |value: Value<'ir>| match value.as_instruction().map(Instruction::opcode) {
        Some(LLVMSExt | LLVMZExt | LLVMTrunc | LLVMFreeze) => value.operand(0),
        _ => value,
    };
    flow[id].header.phis().any(|phi| {
        let update = flow.next_value(*phi).map(without_cast).and_then(Value::as_instruction);
        update.is_some_and(|update| {
            let is_own = |value| [*phi, *update].contains(&without_cast(value));
            !matches!(update.opcode(), LLVMAdd | LLVMSub)
                && update.operands().len() == 2
                && update.operands().any(is_own)
                && test.operands().any(is_own)
        })
    })
}

impl Trips {
    fn of(length: Length) -> Trips {
        Trips { constant: 1.0, length: Some(length) }
    }

    /// With a test at the loop's end, one pass has run before the race begins.
    fn of_race<'ir>(race: Race<'ir>, tests_last: bool, origins: &Origins<'ir>) -> Trips {
        let Race { distance, step, .. } = race;
        let span = distance.clone().plus(tests_last.into(), &step);
        let stride = step.as_constant().map(|step| (step as f64).abs().max(1.0));
        let steps = |span: &Linear<'ir>| {
            // A counter that starts at the work-item's place starts near zero.
            let is_start = |term: &Term<'ir>| {
                let Origin { place, data, .. } = origins.of(term.value);
                place && !data && term.times.signum() == -span.constant.signum()
            };
            let steps = (span.constant as f64).abs() / stride.unwrap_or(ASSUMED_GROUP);
            span.terms.iter().all(is_start).then(|| steps.ceil())
        };
        if let Some(trips) = steps(&span).or(steps(&distance).map(|it| it + f64::from(tests_last)))
        {
            return Trips { constant: trips.max(1.0), length: None };
        }
        let [range, step] = [span, step].map(|sum| {
            sum.terms
                .iter()
                .map(|term| origins.of(term.value))
                .fold(Origin::default(), Origin::with)
        });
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
