//! What each action costs one function in time, as bytes.

use crate::analysis::flow::Flow;
use crate::analysis::{bytes, heat};
use auspex_llvm::{Block, Function, Opcode};
use auspex_policy::scales::Scales;
use auspex_policy::tune::{Action, Slows};

/// The share of a function's bytes that an action of the plain rule saves.
const USUAL_SAVING: f32 = 0.01;

/// With its branch, which is hard to predict.
const INSTRUCTIONS_PER_COMPARISON: f32 = 12.0;

/// The loads that the actions add to.
#[derive(Default)]
pub struct Tolls {
    entry: f32,
    everywhere: f32,
    in_loops: f32,
    /// The comparisons that would take the place of jump tables.
    comparisons: f32,
    pub usual_saving: f32,
}

impl Tolls {
    pub fn of(function: Function, scales: Scales) -> Tolls {
        let everywhere = scales.bytes(heat::load(function.blocks()));
        let usual_saving = 1.0 + USUAL_SAVING * bytes::of(function.blocks()) as f32;
        if everywhere == 0.0 {
            return Tolls { usual_saving, ..Tolls::default() };
        }
        let flow = Flow::of(function);
        let in_loops = flow.blocks.iter().copied().filter(|&block| flow.loop_of(block).is_some());
        let is_switch = |block: &Block| block.terminator().opcode() == Opcode::LLVMSwitch;
        let comparisons = |block: Block| {
            // The model scores each block alone, but a switch runs as often as all of its cases.
            let own = block.successors().filter(|next| next.predecessors().nth(1).is_none());
            let runs = heat::of_block(block).max(own.map(heat::of_block).sum());
            runs * (block.successors().len().ilog2() as f32 - 1.0).max(0.0)
        };
        Tolls {
            entry: scales.bytes(heat::of_block(function.entry())),
            everywhere,
            in_loops: scales.bytes(heat::load(in_loops)),
            comparisons: scales.bytes(function.blocks().filter(is_switch).map(comparisons).sum()),
            usual_saving,
        }
    }

    pub fn on(&self, action: &Action) -> f32 {
        match action.slows {
            Slows::Nothing => 0.0,
            Slows::EachCall(instructions) => instructions * self.entry,
            Slows::All(share) => share * self.everywhere,
            Slows::Loops(share) => share * self.in_loops,
            Slows::Switches => INSTRUCTIONS_PER_COMPARISON * self.comparisons,
        }
    }
}
