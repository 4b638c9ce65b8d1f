//! The instructions whose native code depends on what the back end can see around them.
//!
//! `x << (n & 31)` on 64 bits is a few instructions on RV32. Were the mask a parameter, or left
//! behind in a caller, it would be a call to `__ashldi3`. A `select` would gain a branch likewise.

use super::target::Target;
use crate::analysis::helpers::{Family, Processor};
use auspex_llvm::{Function, Instruction, Opcode, Value};
use auspex_policy::target::Architecture;
use rustc_hash::FxHashSet;

/// How far back LLVM looks for what is known of a value's bits.
const DEPTH: usize = 6;

/// These keep their constants, and move only with their whole function.
pub fn delicate<'ir>(function: Function<'ir>, target: &Target) -> FxHashSet<Instruction<'ir>> {
    let processor = Processor::of(function);
    let mut level: Vec<Instruction> =
        function.instructions().filter(|&it| depends_on_bits(it, &processor)).collect();
    let mut found = FxHashSet::from_iter(level.iter().copied());
    for _ in 0..DEPTH {
        let sources = level.iter().flat_map(|it| it.operands()).filter_map(Value::as_instruction);
        level = sources.filter(|&source| tells_bits(source) && found.insert(source)).collect();
    }
    found.extend(function.instructions().filter(|&it| depends_on_neighbours(it, target)));
    found
}

fn depends_on_bits(instruction: Instruction, processor: &Processor) -> bool {
    use Family::*;
    let family = processor.helper(instruction).map(|helper| helper.family);
    matches!(family, Some(Multiply | Divide | WideShift | BitCount))
        || processor.may_branch(instruction)
        || instruction.opcode() == Opcode::LLVMUIToFP
}

fn tells_bits(instruction: Instruction) -> bool {
    use Opcode::*;
    let opcode = instruction.opcode();
    matches!(opcode, LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMURem | LLVMAnd | LLVMOr | LLVMXor)
        || matches!(opcode, LLVMShl | LLVMLShr | LLVMAShr | LLVMZExt | LLVMSExt | LLVMTrunc)
        || matches!(opcode, LLVMICmp | LLVMSelect | LLVMPHI | LLVMFreeze)
}

fn depends_on_neighbours(instruction: Instruction, target: &Target) -> bool {
    let is_on_stack =
        |pointer: Value| pointer.base_pointer().as_opcode(Opcode::LLVMAlloca).is_some();
    match instruction.intrinsic_stem() {
        // The back end aligns a stack object to suit, and then does without `memcpy`.
        Some(b"memcpy" | b"memmove" | b"memset") => {
            matches!(target.architecture, Architecture::Arm | Architecture::RiscV)
                && instruction.arguments().any(is_on_stack)
        }
        // Together they are one call to `sincos`.
        Some(b"sin" | b"cos") => true,
        // Once its address is passed on, a volatile local needs a stack protector.
        _ if instruction.is_atomic_or_volatile() => {
            instruction.accessed_pointer().is_some_and(is_on_stack)
        }
        _ => instruction.may_be_fused(),
    }
}

/// Whether the back end reads the numbers that are passed to `callee`, to do without the call.
pub fn reads_arguments(callee: Function) -> bool {
    matches!(callee.name(), b"memcmp" | b"bcmp" | b"mempcpy") || callee.name().ends_with(b"_chk")
}
