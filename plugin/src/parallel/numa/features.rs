//! The facts about a region that the model gets beside its graph.

use super::loops::{self, Loop};
use crate::analysis::flow::{Flow, LoopId};
use crate::analysis::slope::{Slope, Slopes};
use crate::parallel::openmp::cost::{self, Kind};
use crate::parallel::openmp::sketch::Marker;
use auspex_llvm::{Block, Function, Instruction, Opcode, Value};
use auspex_policy::numa::Features;
use auspex_policy::numa::region::{EIGHTHS, octaves};
use auspex_policy::openmp::WHOLE;
use std::collections::{HashMap, HashSet};

const MAX_TIMES: f64 = 1e24;

/// How a block lies in the loops.
#[derive(Clone, Copy)]
struct Place {
    /// Passes through it in one run of the region, by all threads together.
    times: f64,
    depth: usize,
    unknown_depth: usize,
    is_conditional: bool,
    innermost: Option<LoopId>,
    worksharing: Option<LoopId>,
}

struct Step<'ir> {
    instruction: Instruction<'ir>,
    place: Place,
    kind: Kind,
    work: f64,
}

struct Access<'ir> {
    array: Value<'ir>,
    times: f64,
    bytes: f64,
    is_store: bool,
    /// How its address moves in the innermost loop, and from one thread's iterations to another's.
    near: Slope,
    across: Option<Slope>,
}

fn place<'ir>(flow: &Flow<'ir>, loops: &HashMap<LoopId, Loop>, block: Block<'ir>) -> Place {
    let around: Vec<(LoopId, Loop)> =
        flow.loops_around(block).filter_map(|id| Some((id, *loops.get(&id)?))).collect();
    let innermost = around.first().map(|&(id, _)| id);
    let is_conditional = innermost.is_some_and(|id| !flow.always_runs(id, block));
    let trips: f64 = around.iter().map(|(_, it)| it.trips()).product();
    Place {
        times: trips.min(MAX_TIMES) * if is_conditional { 0.5 } else { 1.0 },
        depth: around.len(),
        unknown_depth: around.iter().filter(|(_, it)| it.length.is_none()).count(),
        is_conditional,
        innermost,
        worksharing: around.iter().find(|(_, it)| it.is_worksharing).map(|&(id, _)| id),
    }
}

fn step(instruction: Instruction, place: Place) -> Step {
    let name = instruction.callee_name();
    let (kind, cost) = match cost::throughput(instruction) {
        (_, cost) if name.starts_with(b"__kmpc_critical") => (Kind::Atomic, cost),
        _ if name.starts_with(b"__kmpc_") || Marker::of(instruction).is_some() => {
            (Kind::Other, 1.0)
        }
        rated => rated,
    };
    Step { instruction, place, kind, work: place.times * cost }
}

fn access<'ir>(step: &Step<'ir>, slopes: &Slopes<'_, 'ir>) -> Option<Access<'ir>> {
    let bytes = cost::bytes(step.instruction)?;
    let address = step.instruction.accessed_pointer().unwrap_or(step.instruction.operand(0));
    Some(Access {
        array: array_of(address),
        times: step.place.times,
        bytes,
        is_store: step.kind != Kind::Load,
        near: step.place.innermost.map_or(Slope::Flat, |id| slopes.of(address, id)),
        across: step.place.worksharing.map(|id| slopes.of(address, id)),
    })
}

/// A captured pointer is loaded anew for each access, so an array is known by where that is kept.
fn array_of(address: Value) -> Value {
    let base = address.base_pointer();
    let holder = base.as_opcode(Opcode::LLVMLoad).map(|load| load.operand(0));
    holder.filter(|holder| holder.as_opcode(Opcode::LLVMAlloca).is_none()).unwrap_or(base)
}

fn mean<T>(items: &[T], weight: impl Fn(&T) -> f64, value: impl Fn(&T) -> f64) -> f64 {
    let all: f64 = items.iter().map(&weight).sum();
    items.iter().map(|item| weight(item) * value(item)).sum::<f64>() / all.max(f64::MIN_POSITIVE)
}

fn share<T>(items: &[T], weight: impl Fn(&T) -> f64, counts: impl Fn(&T) -> bool) -> i32 {
    (f64::from(WHOLE) * mean(items, weight, |item| counts(item).into())).round() as i32
}

/// All but those that come from the code around the region.
pub fn of(sketch: Function) -> Features {
    let (module, flow, no_pointers) = (sketch.module(), Flow::of(sketch), HashSet::new());
    let slopes = Slopes::new(module, &flow, &no_pointers);
    let loops = loops::of(&flow, &slopes);
    let mut steps = Vec::new();
    for &block in flow.blocks.iter().filter(|&&block| !flow.is_doomed(block)) {
        let place = place(&flow, &loops, block);
        steps.extend(block.instructions().map(|instruction| step(instruction, place)));
    }
    let work: f64 = steps.iter().map(|step| step.work).sum();
    let of_work = |counts: fn(&Step) -> bool| share(&steps, |step| step.work, counts);
    let mean_depth = |depth: fn(&Place) -> usize| {
        (EIGHTHS * mean(&steps, |step| step.work, |step| depth(&step.place) as f64)).round() as i32
    };
    let is_barrier = |step: &&Step| Marker::of(step.instruction) == Some(Marker::Barrier);
    let barriers: f64 = steps.iter().filter(is_barrier).map(|step| step.place.times).sum();
    let worksharing = || loops.values().filter(|it| it.is_worksharing);

    let mut accesses: Vec<Access> = steps.iter().filter_map(|it| access(it, &slopes)).collect();
    let is_on_stack = |access: &Access| access.array.as_opcode(Opcode::LLVMAlloca).is_some();
    // The optimiser hoists what does not move.
    accesses.retain(|access| access.near != Slope::Flat || access.across != Some(Slope::Flat));
    let stack_accesses = share(&accesses, |access| access.times, is_on_stack);
    accesses.retain(|access| !is_on_stack(access));
    let of_accesses = |counts: &dyn Fn(&Access) -> bool| share(&accesses, |it| it.times, counts);
    let is_strided = |access: &Access| match access.near {
        Slope::Steady(by) => by.unsigned_abs() as f64 > 2.0 * access.bytes,
        slope => matches!(slope, Slope::Scaled(_)),
    };
    let moving = || accesses.iter().filter(|access| access.near != Slope::Flat);
    let moved: f64 = moving().map(|access| access.times * access.bytes).sum();
    let arrays: HashSet<Value> = moving().map(|access| access.array).collect();
    let globals = arrays.iter().filter_map(|array| array.as_symbol());
    let global_bytes = globals
        .filter(|symbol| symbol.is_variable() && symbol.value_type().text().starts_with(b"["))
        .fold(0, |sum: u64, symbol| sum.saturating_add(module.bytes_of(symbol.value_type())));

    Features {
        instructions: octaves(steps.len() as f64),
        work: octaves(work),
        work_between_barriers: octaves(work / (1.0 + barriers)),
        trips: octaves(worksharing().filter_map(|it| it.length).fold(0.0, f64::max)),
        depth: mean_depth(|place| place.depth),
        unknown_depth: mean_depth(|place| place.unknown_depth),
        loops: worksharing().count() as i32,
        arrays: octaves(arrays.len() as f64),
        global_size: octaves((global_bytes / 1024) as f64),
        bytes: octaves(f64::from(WHOLE) * moved / work.max(1.0)),
        floats: of_work(|step| step.kind == Kind::Float),
        slow_operations: of_work(|step| matches!(step.kind, Kind::Division | Kind::Call)),
        locks: of_work(|step| step.kind == Kind::Atomic),
        conditional: of_work(|step| step.place.is_conditional),
        stack_accesses,
        stores: of_accesses(&|it| it.is_store),
        unit_accesses: of_accesses(&|it| matches!(it.near, Slope::Steady(_)) && !is_strided(it)),
        strided_accesses: of_accesses(&is_strided),
        indirect_accesses: of_accesses(&|it| it.near == Slope::Loaded),
        irregular_accesses: of_accesses(&|it| it.near == Slope::Irregular),
        shared_accesses: of_accesses(&|it| it.across == Some(Slope::Flat)),
        ..Features::default()
    }
}
