//! `delay-steps`: a loop of one block takes its step only once it is sure to go round again.
//!
//!     loop:  next = at + 1; if (at < end) { at = next; goto loop; }     use(at)
//!     loop:  if (at < end) { at = at + 1; goto loop; }                  use(at)
//!
//! LLVM steps early to save a jump. If the old value outlives the loop, that takes a second register
//! and two copies. The step has no effect, and nothing but the next turn reads it, so it may move to
//! the edge that leads there. No test is added.

use auspex_llvm::{Block, Function, Instruction, Opcode, Value};

/// How many loops changed.
pub fn delay(function: Function) -> usize {
    let blocks = Vec::from_iter(function.blocks());
    blocks.into_iter().filter(|&block| delay_in(block)).count()
}

fn delay_in(block: Block) -> bool {
    let is_tested = block.terminator().opcode() == Opcode::LLVMBr && block.successors().len() == 2;
    if !is_tested || block.successors().filter(|&next| next == block).count() != 1 {
        return false;
    }
    let steps = Vec::from_iter(block.phis().filter_map(early_step));
    if !steps.is_empty() {
        let jump = block.split_edge_to(block).terminator();
        steps.iter().for_each(|step| step.move_before(jump));
    }
    !steps.is_empty()
}

fn early_step(phi: Instruction) -> Option<Instruction> {
    let (next, _) = phi.incoming().find(|&(_, from)| from == phi.block())?;
    let step = next.as_instruction().filter(|it| it.block() == phi.block())?;
    let is_sum = matches!(step.opcode(), Opcode::LLVMAdd | Opcode::LLVMSub);
    let mut users = phi.users().filter_map(Value::as_instruction);
    let is_outlived = users.any(|user| user.block() != phi.block());
    let is_own = step.only_user() == Some(phi) && step.operands().any(|it| it == *phi);
    (is_sum && is_own && is_outlived).then_some(step)
}
