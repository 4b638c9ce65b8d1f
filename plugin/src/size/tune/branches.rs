//! Keeps the back end from splitting a condition that stock tests with one branch.
//!
//! It gives each side of an `and` or an `or` a branch of its own, but only if that has no other use
//! and is, with its sides, in the branch's block. A recipe can make both true.

use auspex_llvm::{Function, Instruction, Opcode, Value};

/// Call it before any recipe.
pub fn keep_joined(function: Function) {
    for branch in function.blocks().map(|block| block.terminator()) {
        let condition = branch.condition().filter(|_| branch.opcode() == Opcode::LLVMBr);
        if condition.is_some_and(|condition| stays_joined(condition, branch)) {
            branch.mark_unpredictable();
        }
    }
}

fn stays_joined(condition: Value, branch: Instruction) -> bool {
    use Opcode::{LLVMAnd, LLVMOr, LLVMSelect};
    let mut waiting = vec![condition];
    while let Some(value) = waiting.pop() {
        let joins = |it: &Instruction| matches!(it.opcode(), LLVMAnd | LLVMOr | LLVMSelect);
        let Some(join) = value.as_instruction().filter(joins) else { continue };
        let is_elsewhere = |part: Instruction| part.block() != branch.block();
        let parts = join.operands().filter_map(Value::as_instruction);
        if join.only_user().is_none() || parts.chain([join]).any(is_elsewhere) {
            return true;
        }
        waiting.extend(join.operands());
    }
    false
}
