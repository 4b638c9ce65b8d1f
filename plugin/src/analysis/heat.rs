//! The marks that carry each block's heat from the `heat` policy to all that follows it.

use super::bytes;
use super::flow::reverse_post_order;
use auspex_llvm::machine::Code;
use auspex_llvm::{Block, Function, Instruction};
use rustc_hash::FxHashMap;

const STEPS_PER_DOUBLING: f32 = 4.0;
/// No goal would give a byte for less, or could tell more from this.
const RANGE: (f32, f32) = (1.0 / 1024.0, 65_536.0);

pub fn mark(block: Block, heat: f32) {
    let heat = heat.max(RANGE.0).min(RANGE.1);
    block.mark((STEPS_PER_DOUBLING * libm::log2f(heat)).round() as i32);
}

fn marked(block: Block) -> Option<f32> {
    block.marked().map(|level| libm::exp2f(level as f32 / STEPS_PER_DOUBLING))
}

/// Zero where nothing is marked, as under the goal `smallest`.
pub fn of_block(block: Block) -> f32 {
    // A pass has made it, most often on an edge, which runs no more often than either end.
    let inherited = || {
        let before = block.predecessors().filter_map(marked).reduce(f32::max);
        let after = block.successors().filter_map(marked).reduce(f32::max);
        before.into_iter().chain(after).reduce(f32::min)
    };
    marked(block).or_else(inherited).unwrap_or(0.0)
}

/// The heat of a function's blocks, at one moment.
pub struct Heat<'ir>(FxHashMap<Block<'ir>, f32>);

impl<'ir> Heat<'ir> {
    pub fn of(function: Function<'ir>) -> Self {
        Heat(function.blocks().map(|block| (block, of_block(block))).collect())
    }

    pub fn at(&self, block: Block<'ir>) -> f32 {
        self.0.get(&block).copied().unwrap_or(0.0)
    }

    /// Marks each block anew, from the heat that it had.
    pub fn mark_with(&self, change: impl Fn(f32) -> f32) {
        self.0.iter().for_each(|(&block, &heat)| mark(block, change(heat)));
    }
}

/// Roughly the native instructions that it runs, without those of a callee.
pub fn work(instruction: Instruction) -> u32 {
    match bytes::estimate(instruction) {
        0 | 1 => 0,
        _ if bytes::is_real_call(instruction) => 2 + instruction.arguments().len() as u32,
        _ => 1,
    }
}

pub fn work_in(block: Block) -> u32 {
    block.instructions().map(work).sum()
}

/// Instructions, each times its heat.
pub fn load<'ir>(blocks: impl IntoIterator<Item = Block<'ir>>) -> f32 {
    blocks.into_iter().map(|block| of_block(block) * work_in(block) as f32).sum()
}

/// The same for machine instructions.
pub fn of_machine_code(code: Code) -> f32 {
    let (mut heat, mut load) = (0.0, 0.0);
    for instruction in code.instructions() {
        let facts = instruction.facts();
        if facts.starts_block {
            heat = instruction.source_block().map_or(heat, of_block);
        }
        load += if facts.emits_nothing || facts.is_frame_note { 0.0 } else { heat };
    }
    load
}

/// After passes, gives each new block a mark, so that chains of them keep their heat.
pub fn refresh(function: Function) {
    reverse_post_order(function).into_iter().for_each(|block| mark(block, of_block(block)));
}
