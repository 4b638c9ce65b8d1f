//! The facts about a region that the model gets beside its graph.

use super::cost::{self, Kind};
use super::layout::{Layout, Parallel};
use super::length::Length;
use super::markers::Marker;
use super::nest::{ASSUMED_LENGTH, Nest};
use crate::analysis::flow::closure;
use crate::analysis::slope::{Slope, Slopes};
use auspex_llvm::{Block, Instruction, Opcode, Value};
use auspex_policy::openmp::{Features, WHOLE};
use std::iter::successors;

const CACHE_LINE: u64 = 64;

/// Instructions of one loop, with the loops around them from the outermost inner one.
struct Place<'a, 'ir> {
    parallel: Parallel<'ir>,
    nest: &'a Nest<'ir>,
    around: Vec<&'a Nest<'ir>>,
    /// Passes through it in one iteration of the worksharing loop.
    passes: f64,
}

/// One instruction, as often as it runs in one iteration of the worksharing loop.
struct Run<'a, 'ir> {
    place: &'a Place<'a, 'ir>,
    instruction: Instruction<'ir>,
    kind: Kind,
    times: f64,
    work: f64,
}

#[derive(PartialEq)]
enum Cause {
    Data,
    /// As in `i < n / 2`.
    Position,
    /// As in `i % 8 == 0`.
    Period,
}

fn flatten<'a, 'ir>(place: Place<'a, 'ir>, places: &mut Vec<Place<'a, 'ir>>) {
    for nest in &place.nest.inner {
        let length = nest.length.as_constant().unwrap_or(ASSUMED_LENGTH);
        let around = [&place.around[..], &[nest]].concat();
        let passes = (place.passes * nest.share * length as f64).min(1e30);
        flatten(Place { parallel: place.parallel, nest, around, passes }, places);
    }
    places.push(place);
}

fn share<'a, T: 'a>(
    items: impl Iterator<Item = &'a T> + Clone,
    weight: impl Fn(&T) -> f64,
    counts: impl Fn(&T) -> bool,
) -> i32 {
    let all: f64 = items.clone().map(&weight).sum();
    let part: f64 = items.filter(|item| counts(item)).map(&weight).sum();
    (f64::from(WHOLE) * part / all.max(f64::MIN_POSITIVE)).round() as i32
}

pub fn of<'ir>(
    layout: &Layout<'ir>,
    slopes: &Slopes<'_, 'ir>,
    nests: &[Nest<'ir>],
    reductions: usize,
) -> Features {
    let mut places = Vec::new();
    for (&parallel, nest) in layout.loops.iter().zip(nests) {
        flatten(Place { parallel, nest, around: Vec::new(), passes: 1.0 }, &mut places);
    }
    let runs: Vec<Run> = (places.iter())
        .flat_map(|place| place.nest.steps.iter().map(move |step| (place, step)))
        .map(|(place, step)| Run {
            place,
            instruction: step.instruction,
            kind: step.kind,
            times: place.passes * step.share,
            work: place.passes * step.work,
        })
        .collect();
    let work_of = |place: &Place| place.passes * place.nest.own_work();
    let work: f64 = places.iter().map(work_of).sum();
    let hot = places.iter().max_by(|a, b| work_of(a).total_cmp(&work_of(b))).expect("a loop");

    let of_work =
        |counts: &dyn Fn(&Run<'_, 'ir>) -> bool| share(runs.iter(), |run| run.work, counts);
    let of_kind = |kind| of_work(&|run| run.kind == kind);
    let inside = |counts: &dyn Fn(&Nest<'ir>) -> bool| {
        of_work(&|run| run.place.around.iter().any(|nest| counts(nest)))
    };
    let conditions = |run: &Run<'_, 'ir>| {
        let starts = run.place.around.iter().map(|nest| nest.block);
        let blocks = starts.chain([run.instruction.block()]);
        blocks
            .flat_map(|block| deciding(layout, slopes, run.place.parallel, block))
            .collect::<Vec<_>>()
    };

    let accesses = || runs.iter().filter(|run| cost::bytes(run.instruction).is_some());
    let stores = || accesses().filter(|run| run.kind != Kind::Load);
    let address = |run: &Run<'_, 'ir>| {
        run.instruction.accessed_pointer().unwrap_or_else(|| run.instruction.operand(0))
    };
    let near = |run: &Run<'_, 'ir>| {
        slopes.of(address(run), run.place.nest.id.unwrap_or(run.place.parallel.id))
    };
    let across = |run: &Run<'_, 'ir>| slopes.of(address(run), run.place.parallel.id);
    let is_unit = |run: &Run<'_, 'ir>| match near(run) {
        Slope::Steady(by) => {
            by.unsigned_abs() <= 2 * cost::bytes(run.instruction).unwrap_or(0.0) as u64
        }
        slope => matches!(slope, Slope::Flat | Slope::Coarse(_)),
    };
    let is_scattered = |slope| matches!(slope, Slope::Loaded | Slope::Irregular);
    let times = |run: &Run| run.times;
    let moved: f64 =
        accesses().map(|run| run.times * cost::bytes(run.instruction).unwrap_or(0.0)).sum();

    let constant_trips = |it: &Parallel| Some(it.last_index().as_i64()?.saturating_add(1));
    let constant_length = (hot.nest.length.as_constant())
        .or(constant_trips(&hot.parallel).filter(|_| hot.around.is_empty()));
    let clamp = |count: Option<i64>| count.unwrap_or(0).clamp(0, i32::MAX.into()) as i32;
    let is_barrier = |it: &Instruction| Marker::of(*it) == Some(Marker::Barrier);
    let skewed = |place: &Place| place.around.iter().filter(|it| it.skew() != 0).count();
    let is_counted = |nest: &Nest| matches!(nest.length, Length::Counted { .. });
    Features {
        loops: layout.loops.len() as i32,
        barriers: layout.live_instructions().filter(is_barrier).count() as i32,
        reductions: reductions as i32,
        depth: places.iter().map(|place| place.around.len()).max().unwrap_or(0) as i32,
        trips: clamp(layout.loops.iter().filter_map(constant_trips).max()),
        iteration_work: work.ceil() as i32,
        hot_work: hot.nest.own_work().ceil() as i32,
        hot_trips: clamp(constant_length),
        bytes: (f64::from(WHOLE) * moved / work).round() as i32,
        loads: of_kind(Kind::Load),
        stores: of_kind(Kind::Store),
        floats: of_kind(Kind::Float),
        divisions: of_kind(Kind::Division),
        calls: of_kind(Kind::Call),
        atomics: of_kind(Kind::Atomic),
        conditional: of_work(&|run| !conditions(run).is_empty()),
        position_conditional: of_work(&|run| conditions(run).contains(&Cause::Position)),
        period_conditional: of_work(&|run| conditions(run).contains(&Cause::Period)),
        vectorisable: of_work(&|run| run.place.nest.is_vectorisable),
        chained: of_work(&|run| run.place.nest.is_chained),
        in_constant_loops: inside(&|nest| nest.length.as_constant().is_some()),
        in_even_loops: inside(&|nest| is_counted(nest) && nest.trend == Slope::Flat),
        in_rising_loops: inside(&|nest| nest.skew() > 0),
        in_falling_loops: inside(&|nest| nest.skew() < 0),
        in_periodic_loops: inside(&|nest| nest.is_periodic),
        in_loaded_loops: inside(&|nest| nest.trend == Slope::Loaded),
        in_early_exit_loops: inside(&|nest| nest.may_end_sooner),
        in_unbounded_loops: inside(&|nest| nest.trend == Slope::Irregular),
        skew_degree: places.iter().map(skewed).max().unwrap_or(0) as i32,
        unit_accesses: share(accesses(), times, is_unit),
        strided_accesses: share(accesses(), times, |it| !is_unit(it) && !is_scattered(near(it))),
        indirect_accesses: share(accesses(), times, |run| is_scattered(near(run))),
        shared_accesses: share(accesses(), times, |run| across(run) == Slope::Flat),
        adjacent_stores: share(
            stores(),
            times,
            |run| matches!(across(run), Slope::Steady(by) if by.unsigned_abs() < CACHE_LINE),
        ),
        scattered_stores: share(stores(), times, |run| is_scattered(across(run))),
    }
}

/// What decides whether `block` runs in a pass of its loop. A test that comes out the same in every
/// iteration is left out.
fn deciding<'ir>(
    layout: &Layout<'ir>,
    slopes: &Slopes<'_, 'ir>,
    parallel: Parallel<'ir>,
    block: Block<'ir>,
) -> Vec<Cause> {
    let flow = &layout.flow;
    let mut loops =
        flow.loops_around(block).filter(|&id| flow.contains(parallel.id, flow[id].header));
    let Some(id) = loops.find(|&id| flow[id].header != block) else { return Vec::new() };
    let chain: Vec<Block> = successors(Some(block), |&at| flow.immediate_dominator(at)).collect();
    let optional = chain.windows(2).take_while(|pair| !flow.always_runs(id, pair[0]));
    let branches = optional.filter(|pair| flow.loop_of(pair[1]) == Some(id));
    let tests = branches.filter_map(|pair| pair[1].terminator().condition());
    let parts = |test: Value<'ir>| match test.as_instruction().map(Instruction::opcode) {
        Some(Opcode::LLVMAnd | Opcode::LLVMOr | Opcode::LLVMXor | Opcode::LLVMSelect) => {
            test.operands().collect()
        }
        _ => Vec::new(),
    };
    let cause = |test: Value<'ir>| {
        let mut sides = test.as_opcode(Opcode::LLVMICmp).into_iter().flat_map(|it| it.operands());
        match (
            slopes.of(test, parallel.id),
            sides.find(|&it| slopes.of(it, parallel.id).sign() != 0),
        ) {
            (Slope::Flat, _) => None,
            (Slope::Loaded, _) | (_, None) => Some(Cause::Data),
            (_, Some(side)) if slopes.wraps(side, parallel.id) => Some(Cause::Period),
            _ => Some(Cause::Position),
        }
    };
    closure(tests, parts)
        .into_iter()
        .filter(|&test| parts(test).is_empty())
        .filter_map(cause)
        .collect()
}
