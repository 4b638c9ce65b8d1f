//! A worksharing loop as a tree of loops, each with its length and the work of one pass.

use super::cost::{self, Kind};
use super::length::{Length, Measurer};
use super::library::{Known, is_lengthy, known};
use super::markers::Marker;
use crate::analysis::flow::LoopId;
use crate::analysis::slope::Slope;
use auspex_llvm::{Block, Instruction, Opcode, Value};
use std::collections::HashMap;

/// The length taken for a loop when there is no better guess.
pub const ASSUMED_LENGTH: i64 = 32;
/// How often code under a condition is taken to run. Too high is safer than too low.
const CONDITIONAL: f64 = 0.75;
const LOOP_ENTRY: f64 = 8.0;
const VECTOR_BYTES: f64 = 16.0;
/// Deeper loops have unknown lengths, which keeps the guard small and its products finite.
const MAX_DEPTH: usize = 7;

pub struct Step<'ir> {
    pub instruction: Instruction<'ir>,
    pub kind: Kind,
    /// How often it runs in one pass.
    pub share: f64,
    /// What it adds to one pass.
    pub work: f64,
}

pub struct Nest<'ir> {
    /// None for a call that stands for a loop.
    pub id: Option<LoopId>,
    /// Where it starts.
    pub block: Block<'ir>,
    /// How often it starts in one pass of the loop around it.
    pub share: f64,
    pub length: Length<'ir>,
    /// How its length changes with the index of the worksharing loop.
    pub trend: Slope,
    pub is_periodic: bool,
    pub may_end_sooner: bool,
    pub is_vectorisable: bool,
    pub is_chained: bool,
    pub steps: Vec<Step<'ir>>,
    pub inner: Vec<Nest<'ir>>,
}

impl<'ir> Nest<'ir> {
    pub fn of(measurer: &Measurer<'_, 'ir>, id: LoopId) -> Self {
        let (flow, slopes) = (measurer.flow, measurer.slopes);
        let share_in = |id, block| if flow.always_runs(id, block) { 1.0 } else { CONDITIONAL };
        let own = flow[id].blocks.iter().filter(|&&block| flow.loop_of(block) == Some(id));
        let own: Vec<Instruction> = own.flat_map(|block| block.instructions()).collect();

        let mut inner: Vec<Nest> =
            flow.children(Some(id)).map(|child| Nest::of(measurer, child)).collect();
        inner.extend(own.iter().filter_map(|&call| Nest::of_call(measurer, call)));
        inner.iter_mut().for_each(|nest| nest.share = share_in(id, nest.block));

        // The optimiser will hoist the rest.
        let varies = |it: &&Instruction<'ir>| {
            it.has_side_effects() || it.is_void() || slopes.of(***it, id) != Slope::Flat
        };
        let step = |&instruction: &Instruction<'ir>| {
            let (share, (kind, cost)) =
                (share_in(id, instruction.block()), cost::throughput(instruction));
            Step { instruction, kind, share, work: share * cost }
        };
        let mut steps: Vec<Step> = own.iter().filter(varies).map(step).collect();
        let waits = longest_wait(measurer, id, &own);
        let is_vectorisable = inner.is_empty()
            && waits == 0.0
            && flow.exits(id).count() == 1
            && steps.iter().all(|step| vectorises(measurer, id, step));
        let busy: f64 = steps.iter().map(|step| step.work).sum();
        let lane = |step: &Step<'ir>| lane_bytes(measurer, id, step.instruction);
        let widest = steps.iter().filter_map(lane).fold(1.0, f64::max);
        let scale = if is_vectorisable {
            (widest / VECTOR_BYTES).min(1.0)
        } else {
            (waits / busy.max(1.0)).max(1.0)
        };
        steps.iter_mut().for_each(|step| step.work *= scale);

        let block = flow[id].header;
        let depth = flow.loops_around(block).take_while(|&it| it != measurer.parallel).count();
        let (length, may_end_sooner) = match depth {
            1..MAX_DEPTH => measurer.of_loop(id),
            _ => (Length::Unknown, false),
        };
        let (trend, is_chained) = (trend(measurer, &length), scale > 1.0);
        let id = Some(id);
        Nest {
            id,
            block,
            share: 1.0,
            is_periodic: is_periodic(measurer, &length),
            length,
            trend,
            may_end_sooner,
            is_vectorisable,
            is_chained,
            steps,
            inner,
        }
    }

    fn of_call(measurer: &Measurer<'_, 'ir>, call: Instruction<'ir>) -> Option<Self> {
        let (length, kind, work) = match known(call) {
            Some(Known::Fill) => (measurer.of_fill(call), Kind::Store, 3.0),
            Some(Known::Scan) => (Length::Unknown, Kind::Call, 1.0),
            Some(_) if is_lengthy(call) => (Length::Unknown, Kind::Call, 40.0),
            None if call.is_call() && Marker::of(call).is_none() => {
                (Length::Unknown, Kind::Call, 40.0)
            }
            _ => return None,
        };
        Some(Nest {
            id: None,
            block: call.block(),
            share: 1.0,
            trend: trend(measurer, &length),
            is_periodic: is_periodic(measurer, &length),
            length,
            may_end_sooner: false,
            is_vectorisable: kind == Kind::Store,
            is_chained: false,
            steps: vec![Step { instruction: call, kind, share: 1.0, work }],
            inner: Vec::new(),
        })
    }

    /// The work of one pass, without that of the loops inside.
    pub fn own_work(&self) -> f64 {
        let entries = self.inner.iter().filter(|nest| nest.id.is_some()).map(|nest| nest.share);
        let work: f64 = self.steps.iter().map(|step| step.work).sum();
        (work + LOOP_ENTRY * entries.sum::<f64>()).max(0.25)
    }

    /// 1 if it grows from the first iteration to the last, and -1 if it shrinks.
    pub fn skew(&self) -> i64 {
        if self.is_periodic { 0 } else { self.trend.sign() }
    }

    /// Whether any loop inside passes `test`.
    pub fn holds(&self, test: &impl Fn(&Nest<'ir>) -> bool) -> bool {
        self.inner.iter().any(|nest| test(nest) || nest.holds(test))
    }
}

fn trend<'ir>(measurer: &Measurer<'_, 'ir>, length: &Length<'ir>) -> Slope {
    match length {
        Length::Constant(_) | Length::Halving(_) => Slope::Flat,
        Length::Counted { distance, step } => {
            let both = distance.clone().plus(-1, step);
            measurer.slopes.of_sum(&both, measurer.parallel)
        }
        Length::Rows { .. } => Slope::Loaded,
        Length::Unknown => Slope::Irregular,
    }
}

fn is_periodic<'ir>(measurer: &Measurer<'_, 'ir>, length: &Length<'ir>) -> bool {
    let Length::Counted { distance, .. } = length else { return false };
    let (slopes, id) = (measurer.slopes, measurer.parallel);
    let whole = slopes.of_sum(distance, id).sign();
    whole != 0
        && (slopes.takes_back(distance, id)
            || distance.terms.iter().any(|term| slopes.wraps(term.value, id)))
}

/// The size of the data that an instruction moves or computes. Counters stay out of vectors.
fn lane_bytes<'ir>(
    measurer: &Measurer<'_, 'ir>,
    id: LoopId,
    step: Instruction<'ir>,
) -> Option<f64> {
    let is_data = !step.is_void()
        && matches!(measurer.slopes.of(*step, id), Slope::Loaded | Slope::Irregular);
    let computed = || measurer.slopes.module.bytes_of(step.type_of()) as f64;
    cost::bytes(step).or_else(|| is_data.then(computed))
}

fn vectorises<'ir>(measurer: &Measurer<'_, 'ir>, id: LoopId, step: &Step<'ir>) -> bool {
    let instruction = step.instruction;
    match (instruction.accessed_pointer(), cost::bytes(instruction)) {
        (Some(address), Some(bytes)) => {
            let slope = measurer.slopes.of(address, id);
            step.share == 1.0
                && matches!(slope, Slope::Steady(by) if by.unsigned_abs() == bytes as u64)
        }
        _ => match step.kind {
            Kind::Division => {
                instruction.is_float_or_vector() && known(instruction) != Some(Known::Quick)
            }
            kind => !matches!(kind, Kind::Call | Kind::Atomic),
        },
    }
}

/// The longest that one pass waits on the pass before. A lone step that can be reordered is free.
fn longest_wait<'ir>(measurer: &Measurer<'_, 'ir>, id: LoopId, own: &[Instruction<'ir>]) -> f64 {
    let wait = |carried: Instruction<'ir>| {
        let mut ready: HashMap<Value, f64> = HashMap::from([(*carried, 0.0)]);
        for &instruction in own.iter().filter(|it| measurer.flow.carrier(***it).is_none()) {
            let inputs = instruction.operands().filter_map(|operand| ready.get(&operand).copied());
            if let Some(start) = inputs.reduce(f64::max) {
                ready.insert(*instruction, start + cost::latency(instruction));
            }
        }
        let next = measurer.flow.next_value(*carried)?.as_instruction()?;
        let is_free = next.operands().any(|operand| operand == *carried)
            && !matches!(next.opcode(), Opcode::LLVMLoad | Opcode::LLVMPHI)
            && (!next.is_float_or_vector() || next.may_reassociate());
        ready.get(&*next).copied().filter(|&wait| !is_free || wait > cost::latency(next))
    };
    measurer.flow[id].header.phis().filter_map(wait).fold(0.0, f64::max)
}
