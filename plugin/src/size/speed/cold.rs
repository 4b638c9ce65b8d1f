//! `split-cold`: moves the cold paths of a hot function to functions of their own. They stay at
//! `-Oz`, and what is left may be small enough to inline.
//!
//!     push(v, x):  if (full(v)) { ...long... }  v[n++] = x;
//!     push(v, x):  if (full(v)) push.cold(v);   v[n++] = x;
//!
//! A call does what the region did, if all of these hold:
//!
//! - The region is all that one block dominates, so it has one entry.
//! - It holds no stack object, no landing pad and no call that may be a jump, and the function has no
//!   stack object whose life or guard could move with it.
//! - The function's code may leave its section, and no other object has a copy of the function.
//! - There is an operating system, as the new frame deepens the stack.

use super::purse::{Offer, Purse};
use crate::analysis::bytes;
use crate::analysis::flow::{Flow, closure};
use crate::analysis::functions::{is_bare, may_leave};
use crate::analysis::heat::{self, Heat};
use crate::session::chooser::Chooser;
use crate::size::merge;
use anyhow::Result;
use auspex_llvm::{Block, Function, Host, Instruction, Opcode};
use auspex_policy::speed::SPLIT_COLD;
use rustc_hash::FxHashMap;

/// Of the heat of the function's entry.
const COLD_SHARE: f32 = 1.0 / 16.0;
const LEAST_BYTES: i32 = 64;
/// A function with more left would not be inlined.
const MOST_BYTES_LEFT: i32 = 160;
const MOST_PARAMETERS: u32 = 6;
/// The registers that the hot path need no longer save and restore.
const SAVED_INSTRUCTIONS: f32 = 4.0;
const CALL_BYTES: i32 = 12;

/// Whether any function changed.
pub fn split(
    host: &Host,
    functions: &[Function],
    purse: &mut Purse,
    chooser: &mut Chooser,
) -> Result<bool> {
    let Some(module) = functions.first().map(|it| it.module()).filter(|&it| !is_bare(it)) else {
        return Ok(false);
    };
    let (lets_go, mut has_changed) = (merge::lets_go(chooser.session, host, module), false);
    purse.least_return = 4.0;
    for &function in functions {
        let load = SAVED_INSTRUCTIONS * heat::of_block(function.entry());
        let bytes = (CALL_BYTES + bytes::overhead(function, 1)) as f32;
        let may_split = || {
            lets_go(function)
                && may_leave(function)
                && function.symbol().comdat_members() == 0
                && !function.is_variadic()
                && function.instructions().all(|it| it.opcode() != Opcode::LLVMAlloca)
        };
        if !purse.is_worth(load, bytes) || !may_split() {
            continue;
        }
        let regions = cold_regions(function);
        let moved: i32 = regions.iter().map(|it| bytes::of(it.iter().copied())).sum();
        let bytes = bytes * regions.len() as f32;
        if regions.is_empty()
            || bytes::of(function.blocks()) - moved > MOST_BYTES_LEFT
            || !purse
                .buys(Offer { function, detail: None, action: SPLIT_COLD, load, bytes }, chooser)?
        {
            continue;
        }
        for region in regions {
            let own = heat::of_block(region[0]);
            let Some(part) = host.extract(&region, MOST_PARAMETERS) else { continue };
            let calls = part.users().filter_map(|user| user.as_instruction());
            calls.for_each(|call| heat::mark(call.block(), own));
            chooser.verify(module, Some(part))?;
            has_changed = true;
        }
        chooser.verify(module, Some(function))?;
    }
    Ok(has_changed)
}

fn cold_regions<'ir>(function: Function<'ir>) -> Vec<Vec<Block<'ir>>> {
    let (flow, heat) = (Flow::of(function), Heat::of(function));
    let mut children: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
    for &block in &flow.blocks {
        flow.immediate_dominator(block).inspect(|&it| children.entry(it).or_default().push(block));
    }
    let below = |block| children.get(&block).cloned().unwrap_or_default();
    let is_cold = |block| heat.at(block) <= COLD_SHARE * heat.at(function.entry());
    let starts = |&&block: &&Block<'ir>| {
        is_cold(block) && flow.immediate_dominator(block).is_some_and(|above| !is_cold(above))
    };
    let is_fit = |region: &Vec<Block<'ir>>| {
        region.iter().all(|&block| is_cold(block) && block.instructions().all(may_move))
            && bytes::of(region.iter().copied()) >= LEAST_BYTES
    };
    flow.blocks.iter().filter(starts).map(|&first| closure([first], below)).filter(is_fit).collect()
}

fn may_move(instruction: Instruction) -> bool {
    use Opcode::*;
    let is_plain_intrinsic = || {
        bytes::is_memory_intrinsic(instruction)
            || !instruction.has_side_effects() && !sees_frame(instruction)
    };
    match instruction.opcode() {
        LLVMRet | LLVMInvoke | LLVMLandingPad | LLVMResume | LLVMIndirectBr => false,
        LLVMCall if bytes::is_real_call(instruction) => !bytes::is_last(instruction),
        LLVMCall => is_plain_intrinsic(),
        _ => true,
    }
}

fn sees_frame(call: Instruction) -> bool {
    call.is_pointer() && call.arguments().all(|argument| argument.is_integer())
}
