//! The loops of a sketch: which ones the team shares out, and how long each is.

use crate::analysis::flow::{Flow, LoopId};
use crate::analysis::slope::Slopes;
use crate::analysis::trips::Race;
use crate::parallel::openmp::sketch::Marker;
use auspex_llvm::{Instruction, Opcode, Value};
use auspex_policy::numa::region::ASSUMED_TRIPS;
use std::collections::HashMap;

/// Nobody shares out a loop that is short.
const ASSUMED_SHARED_TRIPS: f64 = 4096.0;

#[derive(Clone, Copy)]
pub struct Loop {
    pub is_worksharing: bool,
    /// Where it is a constant.
    pub length: Option<f64>,
}

impl Loop {
    pub fn trips(self) -> f64 {
        let assumed = if self.is_worksharing { ASSUMED_SHARED_TRIPS } else { ASSUMED_TRIPS };
        self.length.unwrap_or(assumed)
    }
}

/// Leaves out the loops that only ask libomp for the next chunk.
pub fn of<'ir>(flow: &Flow<'ir>, slopes: &Slopes<'_, 'ir>) -> HashMap<LoopId, Loop> {
    let asks_for_chunks = |id: LoopId| {
        let own = flow[id].blocks.iter().filter(|&&block| flow.loop_of(block) == Some(id));
        own.flat_map(|block| block.instructions())
            .any(|call| call.callee_name().starts_with(b"__kmpc_dispatch_next"))
    };
    let describe = |id: LoopId| match start_of(flow, id) {
        Some(start) => {
            let last = start.operand(1).as_i64().filter(|&last| last >= 0);
            Loop { is_worksharing: true, length: last.map(|last| last as f64 + 1.0) }
        }
        None => Loop {
            is_worksharing: flow[id].parent.is_some_and(asks_for_chunks),
            length: flow.exits(id).find_map(|exit| length(slopes, id, exit.terminator())),
        },
    };
    flow.loops().filter(|&id| !asks_for_chunks(id)).map(|id| (id, describe(id))).collect()
}

/// The marker that gives a thread its first index in this loop.
fn start_of<'ir>(flow: &Flow<'ir>, id: LoopId) -> Option<Instruction<'ir>> {
    let unwidened = |index: Value<'ir>| {
        let widening = index.as_opcode(Opcode::LLVMSExt).or(index.as_opcode(Opcode::LLVMZExt));
        widening.map_or(index, |widening| widening.operand(0))
    };
    let firsts = flow[id].header.phis().filter_map(|phi| flow.first_value(*phi));
    firsts
        .filter_map(|first| unwidened(first).as_instruction())
        .find(|&first| Marker::of(first) == Some(Marker::Start))
}

fn length<'ir>(slopes: &Slopes<'_, 'ir>, id: LoopId, branch: Instruction<'ir>) -> Option<f64> {
    let test = branch.condition()?.as_opcode(Opcode::LLVMICmp)?;
    Race::of(slopes, id, test).filter(|race| race.counters == 1)?.rough_length()
}
