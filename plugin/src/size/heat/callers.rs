//! Carries what is known of each call down the call graph, into the features of the callee.

use super::shape::{Shape, Spot, in_64ths};
use crate::analysis::call_graph::{self, FunctionId, Position};
use auspex_llvm::{Function, Instruction, Linkage};
use auspex_policy::heat::Features;
use rustc_hash::FxHashMap;

/// A recursion is taken to go this deep.
const RECURSIONS: f32 = 4.0;
/// Estimates that are multiplied along a chain soon leave all sense behind.
const FREQUENCIES: (f32, f32) = (1e-4, 1e6);

pub struct Graph {
    /// For each function and each of its blocks, the defined functions that it calls.
    pub callees: Vec<Vec<Vec<usize>>>,
    /// Callers before their callees. Within a cycle, in the order of the module.
    pub top_down: Vec<usize>,
    positions: Vec<Position>,
}

/// What the chains of calls to one function have in common.
#[derive(Clone, Copy, Default)]
struct Above {
    frequency: f32,
    loops: i32,
    depth: i32,
    sites: i32,
    sites_in_loops: i32,
    without_errors: bool,
    without_setup: bool,
    workers: i32,
    cases: i32,
    arithmetic: i32,
}

impl Graph {
    pub fn of(shapes: &[Shape]) -> Graph {
        let ids: FxHashMap<Function, usize> =
            shapes.iter().map(|it| it.function).zip(0..).collect();
        let called = |spot: &Spot| {
            let callees = spot.block.instructions().filter_map(Instruction::callee);
            Vec::from_iter(callees.filter_map(|callee| ids.get(&callee).copied()))
        };
        let callees =
            Vec::from_iter(shapes.iter().map(|it| it.blocks.iter().map(called).collect()));
        let flat = |all: &Vec<Vec<usize>>| all.concat().into_iter().map(FunctionId).collect();
        let positions = call_graph::positions(&Vec::from_iter(callees.iter().map(flat)));
        let mut top_down = Vec::from_iter(0..shapes.len());
        top_down.sort_by_key(|&id| -positions[id].height);
        Graph { callees, top_down, positions }
    }

    pub fn complete(&self, shapes: &mut [Shape], is_whole_program: bool) {
        let mut above = Vec::from_iter(shapes.iter().map(|shape| Above::root(shape)));
        for &id in &self.top_down {
            // Those that only the rest of their cycle calls are roots too.
            if above[id].sites == 0 {
                above[id] = Above::outside();
            }
            above[id].frequency *= if self.positions[id].recursive { RECURSIONS } else { 1.0 };
            for (spot, callees) in shapes[id].blocks.iter().zip(&self.callees[id]) {
                let call = above[id].through(&shapes[id], spot);
                callees.iter().for_each(|&callee| above[callee].add(&call));
            }
        }
        let frequency = |id: usize, spot: &Spot| bounded(above[id].frequency * spot.frequency);
        let (mut logarithms, mut count) = (0.0, 0.0);
        for (id, shape) in shapes.iter().enumerate() {
            for spot in &shape.blocks {
                let weight = f64::from(spot.features.instructions);
                logarithms += weight * libm::log(frequency(id, spot).into());
                count += weight;
            }
        }
        let mean = libm::exp(logarithms / f64::max(count, 1.0)) as f32;
        for (id, shape) in shapes.iter_mut().enumerate() {
            let is_address_taken = is_address_taken(shape.function);
            for spot in &mut shape.blocks {
                spot.features.frequency_in_module = in_64ths(frequency(id, spot) / mean);
                spot.features.is_address_taken = is_address_taken.into();
                spot.features.is_whole_program = is_whole_program.into();
                above[id].describe(&mut spot.features, self.positions[id]);
            }
        }
    }
}

fn bounded(frequency: f32) -> f32 {
    frequency.clamp(FREQUENCIES.0, FREQUENCIES.1)
}

fn is_address_taken(function: Function) -> bool {
    let mut users = function.symbol().live_users();
    users.any(|user| user.as_instruction().and_then(Instruction::callee) != Some(function))
}

impl Above {
    fn outside() -> Above {
        Above { frequency: 1.0, without_errors: true, without_setup: true, ..Above::default() }
    }

    fn root(&Shape { function, is_endless, ref blocks, .. }: &Shape) -> Above {
        let is_main_loop = is_endless && blocks.iter().any(|it| it.features.loop_calls > 0);
        let is_root = function.linkage() == Linkage::Exported
            || is_address_taken(function)
            || function.name() == b"main"
            || is_main_loop;
        if is_root { Above::outside() } else { Above::default() }
    }

    /// What a call at `spot` hands down.
    fn through(&self, caller: &Shape, spot: &Spot) -> Above {
        let at = &spot.features;
        let is_error = at.is_doomed + at.is_after_throw > 0 || spot.is_unlikely;
        let is_sound = !is_error && !caller.words.reports;
        Above {
            frequency: bounded(self.frequency * spot.frequency),
            loops: if is_error { 0 } else { self.loops + at.loop_depth },
            depth: self.depth + 1,
            sites: 1,
            sites_in_loops: (at.loop_depth > 0).into(),
            without_errors: self.without_errors && is_sound,
            without_setup: self.without_setup && is_sound && !caller.words.sets_up,
            workers: self.workers + i32::from(caller.words.works),
            cases: if is_error { 0 } else { at.loop_cases.max(self.cases / 2) },
            arithmetic: at.loop_bit_operations + at.loop_indexings,
        }
    }

    fn add(&mut self, call: &Above) {
        self.frequency = bounded(self.frequency + call.frequency);
        self.loops = self.loops.max(call.loops);
        self.depth = self.depth.max(call.depth);
        self.sites += call.sites;
        self.sites_in_loops += call.sites_in_loops;
        self.without_errors |= call.without_errors;
        self.without_setup |= call.without_setup;
        self.workers = self.workers.max(call.workers);
        self.cases = self.cases.max(call.cases);
        self.arithmetic = self.arithmetic.max(call.arithmetic);
    }

    fn describe(&self, features: &mut Features, position: Position) {
        features.depth_through_calls = self.loops + features.loop_depth;
        features.entry_frequency = in_64ths(self.frequency);
        features.call_sites = self.sites;
        features.call_sites_in_loops = self.sites_in_loops;
        features.is_recursive = position.recursive.into();
        features.height = position.height;
        features.depth = self.depth;
        features.is_reached_without_errors = self.without_errors.into();
        features.is_reached_without_setup = self.without_setup.into();
        features.workers_above = self.workers;
        features.cases_in_callers = self.cases;
        features.arithmetic_in_callers = self.arithmetic;
    }
}
