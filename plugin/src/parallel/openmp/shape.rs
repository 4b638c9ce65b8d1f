//! Legality, second part: each loop that is shared in blocks is as the front end writes it, so that
//! the code between its two calls to the runtime can run once for each chunk.

use super::runtime::{Call, LoopStart, Sharing, Slots};
use super::{UNFAMILIAR, Verdict, require};
use crate::analysis::flow::{Flow, closure, next_instructions};
use auspex_llvm::{Function, Instruction, Opcode, Value};
use std::collections::HashSet;

pub struct Worksharing<'ir> {
    pub start: LoopStart<'ir>,
    pub end: Instruction<'ir>,
}

pub fn find(function: Function) -> Verdict<Vec<Worksharing>> {
    let flow = Flow::of(function);
    let starts = flow.instructions().filter_map(LoopStart::of);
    let in_blocks = starts.filter(|start| start.sharing() == Some(Sharing::Blocks));
    in_blocks.map(|start| check(&flow, start)).collect()
}

fn check<'ir>(flow: &Flow<'ir>, start: LoopStart<'ir>) -> Verdict<Worksharing<'ir>> {
    let slots = Slots::of(start.call);
    let is_end = |instruction: Instruction| Call::of(instruction) == Some(Call::LoopEnd);
    let next = |at: Instruction<'ir>| {
        let is_live = move |to: &Instruction<'ir>| !is_end(at) && !flow.is_doomed(to.block());
        next_instructions(at).into_iter().filter(is_live)
    };
    let between = closure(start.call.following().next(), next);
    let inside: HashSet<Instruction> = between.iter().copied().collect();
    let [end] = between.iter().copied().filter(|&it| is_end(it)).collect::<Vec<_>>()[..] else {
        return Err(UNFAMILIAR.into());
    };

    let is_inside = |user: Instruction<'ir>| inside.contains(&user) || flow.is_doomed(user.block());
    let is_enclosed = |instruction: &Instruction<'ir>| {
        let block = instruction.block();
        let is_entered_from_inside =
            || flow.predecessors(block).all(|from| inside.contains(&from.terminator()));
        (block.instructions().next() != Some(*instruction) || is_entered_from_inside())
            && instruction.users().filter_map(Value::as_instruction).all(is_inside)
    };
    let loops_around = flow.loops_around(start.call.block()).count();
    let only_sets_up = |instruction: &Instruction<'ir>| {
        flow.loops_around(instruction.block()).count() > loops_around
            || *instruction == end
            || sets_up(*instruction, slots)
    };
    let has_own_bounds = [slots.is_last, slots.lower, slots.upper]
        .iter()
        .all(|slot| slot.as_opcode(Opcode::LLVMAlloca).is_some());
    let is_familiar =
        has_own_bounds && between.iter().all(is_enclosed) && between.iter().all(only_sets_up);
    require(is_familiar, UNFAMILIAR).map(|()| Worksharing { start, end })
}

/// Whether this only clamps the upper bound or sets the index to the lower one.
fn sets_up(instruction: Instruction, slots: Slots) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        LLVMStore => {
            let source = instruction.operand(0).as_opcode(LLVMLoad).map(|load| load.operand(0));
            instruction.operand(1) == slots.upper || source == Some(slots.lower)
        }
        LLVMRet => false,
        _ => !instruction.has_side_effects() || instruction.intrinsic_stem() == Some(b"assume"),
    }
}
