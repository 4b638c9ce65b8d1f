//! Legality: no thread waits for another, but at a barrier.
//!
//! Then running the threads one after another is one of the ways in which stock may run them, with
//! whatever atomics and critical sections they hold. To wait takes a loop that has no count.

use super::layout::{Layout, Part};
use super::markers::Marker;
use super::runtime::Call;
use super::{Verdict, require};
use crate::analysis::flow::LoopId;
use crate::analysis::graph::with_callees;
use crate::analysis::slope::Slopes;
use crate::analysis::trips::Race;
use auspex_llvm::{Function, Instruction, Opcode};

pub fn check<'ir>(layout: &Layout<'ir>, slopes: &Slopes<'_, 'ir>) -> Verdict<()> {
    let flow = &layout.flow;
    let may_wait = |listener: Instruction<'ir>| {
        let ends = |id: LoopId| match layout.part(flow[id].header) {
            Part::Loop(parallel) if parallel.id == id => true,
            _ => layout.waits_in(id) || is_counted(slopes, id) || only_retries(layout, id),
        };
        !flow.loops_around(listener.block()).all(ends)
    };
    let callees = with_callees(layout.function).into_iter().skip(1);
    require(
        !flow.instructions().filter(|&it| listens(it)).any(may_wait)
            && !callees.flat_map(Function::instructions).any(listens),
        "its threads may wait for each other, through atomics or a critical section",
    )
}

/// Whether a thread can learn from it what another has done.
fn listens(instruction: Instruction) -> bool {
    match instruction.opcode() {
        Opcode::LLVMStore => false,
        Opcode::LLVMAtomicRMW => !instruction.is_unused() || instruction.relaxed_update().is_none(),
        _ => {
            instruction.is_atomic()
                || matches!(Marker::of(instruction), Some(Marker::Critical | Marker::Flush))
                || matches!(Call::of(instruction), Some(Call::Critical | Call::Flush))
        }
    }
}

fn is_counted<'ir>(slopes: &Slopes<'_, 'ir>, id: LoopId) -> bool {
    let flow = slopes.flow;
    flow.exits(id).filter(|&exit| flow.always_runs(id, exit)).any(|exit| {
        let test = exit.terminator().condition().and_then(|it| it.as_opcode(Opcode::LLVMICmp));
        let stays = exit.successors().next().is_some_and(|next| flow.contains(id, next));
        test.and_then(|test| Race::of(slopes, id, test)?.exact(test.predicate()?, stays)).is_some()
    })
}

/// Whether each pass tries to swap the value that it last saw, and the first success ends the loop.
fn only_retries<'ir>(layout: &Layout<'ir>, id: LoopId) -> bool {
    let flow = &layout.flow;
    flow.exits(id).filter(|&exit| flow.always_runs(id, exit)).any(|exit| {
        let success = exit.terminator().condition();
        let swap = success.and_then(|it| it.as_opcode(Opcode::LLVMExtractValue));
        let swap = swap.and_then(|it| it.operand(0).as_opcode(Opcode::LLVMAtomicCmpXchg));
        let leaves = exit.successors().next().is_some_and(|next| !flow.contains(id, next));
        let was_seen = |swap: Instruction<'ir>| {
            let seen = flow.next_value(swap.operand(1)).and_then(|it| it.as_instruction());
            seen.is_some_and(|it| it.is_atomic() || it.operands().next() == Some(*swap))
        };
        leaves && swap.is_some_and(was_seen)
    })
}
