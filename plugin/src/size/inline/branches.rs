//! Keeps branch-free code so.
//!
//! Constant-time code turns a bit into a mask, and blends with it. Where the optimiser sees both
//! halves it makes a `select`, which many back ends lower to a branch. In the other direction, a
//! call that stays can keep a branch that stock would have folded or turned into a `select`.

use super::{Site, folding};
use crate::analysis::bytes;
use crate::analysis::flow::{Flow, closure};
use crate::analysis::functions::HASTENED;
use crate::analysis::helpers::Processor;
use auspex_llvm::{Function, Instruction, Module, Opcode, Value};
use rustc_hash::FxHashSet;

/// How far a value is followed from a call, in instructions.
const REACH: u32 = 3;
/// Stock flattens no more code than this into its surroundings.
const MAX_FLATTENED_INSTRUCTIONS: i32 = 30;

/// Whether departing from stock at this call could add a branch.
pub(super) fn are_at_stake(site: &Site, stock: bool) -> bool {
    let mut arguments = site.call.arguments();
    site.callee_body.handles_masks
        || arguments.any(|argument| is_from_mask(argument, REACH))
        || leads_to_mask(*site.call, REACH)
        || computes_with_bit(site)
        || (stock && may_flatten(site))
}

fn may_flatten(site: &Site) -> bool {
    let body = &site.callee_body;
    if body.conditional_targets > 0 && folding::fold(site).decided_branches > 0 {
        return true;
    }
    if body.calls > 0 || body.instructions > MAX_FLATTENED_INSTRUCTIONS {
        return false;
    }
    let processor = Processor::of(site.callee);
    let is_guarded = site.call.block() != site.caller.entry();
    body.conditional_targets > 0
        || (is_guarded && body.stores == 0)
        || site.callee.instructions().any(|instruction| processor.may_branch(instruction))
}

/// Such as `x * (a < b)` or `(x & 1) - 1`, with the two halves on either side of the call.
fn computes_with_bit(site: &Site) -> bool {
    use Opcode::*;
    let is_computed_with = |value: Value| {
        let converted = value.users().filter(|user| is_conversion(*user));
        let mut users = converted.chain([value]).flat_map(Value::users);
        users.any(|user| [LLVMMul, LLVMAdd, LLVMSub].iter().any(|&it| user.as_opcode(it).is_some()))
    };
    let mut pairs = site.call.arguments().zip(site.callee.parameters());
    let exits = || site.callee.blocks().filter_map(|it| it.terminator().as_opcode(LLVMRet));
    pairs.any(|(argument, parameter)| may_be_bit(argument) && is_computed_with(parameter))
        || (is_computed_with(*site.call) && exits().any(|exit| exit.operands().any(may_be_bit)))
}

fn is_conversion(value: Value) -> bool {
    [Opcode::LLVMZExt, Opcode::LLVMTrunc].iter().any(|&opcode| value.as_opcode(opcode).is_some())
}

fn may_be_bit(value: Value) -> bool {
    let source = if is_conversion(value) { value.operand(0) } else { value };
    let is_lowest = |and: Instruction| and.operand(1).as_i64() == Some(1);
    (!source.is_constant() && source.integer_bits() == 1)
        || source.as_opcode(Opcode::LLVMAnd).is_some_and(is_lowest)
        || source.as_opcode(Opcode::LLVMLShr).is_some()
}

/// Whether it makes a mask of all ones or all zeros, or blends with one.
pub fn handles_mask(instruction: Instruction) -> bool {
    makes_mask(instruction) || blends(instruction)
}

fn makes_mask(instruction: Instruction) -> bool {
    use Opcode::*;
    let number = |index| instruction.operand(index).as_i64();
    let is_used_by = |opcodes: &[Opcode]| {
        let mut users = instruction.users().filter_map(Value::as_instruction);
        users.any(|user| opcodes.contains(&user.opcode()))
    };
    match instruction.opcode() {
        // The sign, or the borrow out of a byte.
        LLVMAShr | LLVMLShr => {
            let source = instruction.operand(0).as_instruction().map(Instruction::opcode);
            number(1) == Some(i64::from(instruction.integer_bits()) - 1)
                || (matches!(number(1), Some(8 | 16)) && matches!(source, Some(LLVMAdd | LLVMSub)))
        }
        LLVMSExt => instruction.operand(0).integer_bits() == 1,
        LLVMZExt => instruction.operand(0).integer_bits() == 1 && is_used_by(&[LLVMMul, LLVMSub]),
        LLVMSub => {
            number(0) == Some(0)
                && is_used_by(&[LLVMAnd, LLVMOr, LLVMXor, LLVMRet, LLVMStore, LLVMTrunc, LLVMCall])
        }
        _ => false,
    }
}

/// `a & ~mask`, `(a ^ b) & mask` or `a & (bit - 1)`.
fn blends(instruction: Instruction) -> bool {
    let is_half = |operand: Value| {
        let is_decrement = |sum: Instruction| sum.operand(1).as_i64() == Some(-1);
        operand.as_opcode(Opcode::LLVMXor).is_some()
            || operand.as_opcode(Opcode::LLVMAdd).is_some_and(is_decrement)
    };
    instruction.opcode() == Opcode::LLVMAnd
        && instruction.integer_bits() > 1
        && !instruction.operand(1).is_constant()
        && instruction.operands().any(is_half)
}

fn passes_bits_on(instruction: &Instruction) -> bool {
    use Opcode::*;
    matches!(
        instruction.opcode(),
        LLVMZExt | LLVMSExt | LLVMTrunc | LLVMFreeze | LLVMAnd | LLVMOr | LLVMXor
    )
}

fn is_from_mask(value: Value, reach: u32) -> bool {
    value.as_instruction().is_some_and(|source| {
        makes_mask(source)
            || (reach > 0
                && passes_bits_on(&source)
                && source.operands().any(|operand| is_from_mask(operand, reach - 1)))
    })
}

fn leads_to_mask(value: Value, reach: u32) -> bool {
    value.users().take(8).filter_map(Value::as_instruction).any(|user| {
        handles_mask(user)
            || (reach > 0 && passes_bits_on(&user) && leads_to_mask(*user, reach - 1))
    })
}

/// The functions that choose between paths, themselves or in a callee. Ending a loop is no choice.
pub fn choosing_functions(module: Module) -> FxHashSet<Function> {
    let chooses = |function: &Function| {
        let processor = Processor::of(*function);
        if function.instructions().any(|instruction| processor.may_branch(instruction)) {
            return true;
        }
        let flow = Flow::of(*function);
        // Rotating or widening a loop adds tests of its bounds around it.
        let has_guards =
            function.string_attribute(HASTENED).is_some() && flow.loops().next().is_some();
        flow.blocks.iter().any(|&block| {
            let leaves = |id| block.successors().any(|next| !flow.contains(id, next));
            let is_choice = |condition| !(has_guards && tests_only_bounds(condition));
            block.terminator().condition().is_some_and(is_choice)
                && !flow.loop_of(block).is_some_and(leaves)
        })
    };
    closure(module.definitions().filter(chooses), callers).into_iter().collect()
}

/// Whether it comes from parameters and counters alone, with nothing from memory or a call.
fn tests_only_bounds(condition: Value) -> bool {
    let operands = |value: Value<'_>| value.as_instruction().map_or(0, |it| it.operands().len());
    let sources = closure([condition], |it| (0..operands(it)).map(move |index| it.operand(index)));
    let mut instructions = sources.into_iter().filter_map(Value::as_instruction);
    instructions.all(|it| !it.touches_memory() && !bytes::is_real_call(it))
}

fn callers(function: Function) -> impl Iterator<Item = Function> {
    function.users().filter_map(Value::as_instruction).map(Instruction::function)
}
