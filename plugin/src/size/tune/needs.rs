//! The actions that could make a function call a runtime helper which stock's code does without.

use crate::analysis::helpers::{Family, Processor};
use auspex_llvm::{Function, Opcode};
use auspex_policy::tune::{Action, Risk, Set};

pub fn risky_actions(function: Function) -> Set {
    let processor = Processor::of(function);
    let word = 8 * function.module().pointer_bytes();
    // Some recipes turn sums into products, and work out how often a loop runs by division.
    let (mut may_add, mut may_reshape, mut may_keep) =
        (!processor.multiplies_and_divides(), false, false);
    for instruction in function.instructions() {
        may_add |= instruction.opcode() == Opcode::LLVMPHI && instruction.integer_bits() > word;
        // Two of these in one block become `sincos`.
        may_reshape |= matches!(instruction.intrinsic_stem(), Some(b"sin" | b"cos"));
        let Some(helper) = processor.helper(instruction) else { continue };
        match helper.family {
            // Stock may reduce these to other operations, or know a constant where we would not.
            Family::Multiply => may_keep = true,
            Family::Divide => may_keep |= helper.bits <= word,
            // The back end does without a helper if the block shows the distance to be short.
            Family::WideShift => may_reshape = true,
            // A wider counter is converted by another helper.
            Family::Float => {
                use Opcode::{LLVMSIToFP, LLVMUIToFP};
                let converts = matches!(instruction.opcode(), LLVMSIToFP | LLVMUIToFP);
                may_add |= converts || instruction.may_reassociate();
                // The back end looks through a truncation that it finds in the same block.
                may_keep |=
                    converts && instruction.operand(0).as_opcode(Opcode::LLVMTrunc).is_some();
            }
            _ => {}
        }
    }
    Set::matching(|action: &Action| {
        (may_add && action.risk == Risk::AddsArithmetic)
            || ((may_reshape || may_keep) && action.kind == "recipes")
            || (may_keep && action.risk == Risk::KeepsArithmetic)
    })
}
