//! Rough native sizes of instructions. The model learns how far to trust them on each target.

use auspex_llvm::{Attribute, Block, Function, Instruction, Opcode, Value};

/// Intrinsics that tell the optimiser something and emit nothing.
pub fn is_marker(instruction: Instruction) -> bool {
    const MARKERS: [&[u8]; 8] = [
        b"lifetime.",
        b"assume",
        b"experimental.noalias.",
        b"invariant.",
        b"dbg.",
        b"expect",
        b"fake.use",
        b"pseudoprobe",
    ];
    instruction
        .intrinsic()
        .is_some_and(|name| MARKERS.iter().any(|marker| name.starts_with(marker)))
}

pub fn is_memory_intrinsic(instruction: Instruction) -> bool {
    instruction.intrinsic().is_some_and(|name| name.starts_with(b"mem"))
}

/// A call that native code makes too.
pub fn is_real_call(instruction: Instruction) -> bool {
    instruction.called().is_some_and(|called| called.as_asm().is_none())
        && instruction.intrinsic().is_none()
}

/// Whether nothing but a return follows `call`.
pub fn is_last(call: Instruction) -> bool {
    let next = call.following().take(8).find(|&next| !is_marker(next));
    let is_exit = |block: Block| {
        block
            .instructions()
            .take(8)
            .find(|first| first.opcode() != Opcode::LLVMPHI)
            .is_some_and(|first| first.opcode() == Opcode::LLVMRet)
    };
    next.is_some_and(|next| match next.opcode() {
        Opcode::LLVMRet => true,
        Opcode::LLVMBr => next.block().successors().all(is_exit),
        _ => false,
    })
}

pub fn has_unwind_entry(function: Function) -> bool {
    function.has(Attribute::UnwindTable) || !function.has(Attribute::NoUnwind)
}

/// What a function costs just by existing: its return, saved registers and unwind entry.
pub fn overhead(function: Function, calls: i32) -> i32 {
    let frame = if calls > 0 { 8 } else { 1 };
    frame + if has_unwind_entry(function) { 28 + frame } else { 0 }
}

/// Constant operands that take an instruction or a literal of their own.
pub fn wide_constants(instruction: Instruction) -> i32 {
    let is_wide = |constant: &Value| match constant.as_i64() {
        Some(value) => value.unsigned_abs() > u64::from(u32::MAX),
        None => constant.is_float_or_vector() && !constant.is_zero(),
    };
    instruction.operands().filter(|operand| operand.is_constant()).filter(is_wide).count() as i32
}

pub fn of<'ir>(blocks: impl IntoIterator<Item = Block<'ir>>) -> i32 {
    blocks.into_iter().flat_map(Block::instructions).map(estimate).sum()
}

pub fn estimate(instruction: Instruction) -> i32 {
    operation(instruction) + 7 * wide_constants(instruction)
}

fn operation(instruction: Instruction) -> i32 {
    use Opcode::*;
    let global_operands =
        || 3 * instruction.operands().filter(|operand| operand.is_global_address()).count() as i32;
    match instruction.opcode() {
        LLVMCall | LLVMInvoke | LLVMCallBr => call(instruction),
        LLVMAlloca | LLVMBitCast | LLVMPtrToInt | LLVMIntToPtr | LLVMTrunc | LLVMFreeze => 0,
        LLVMExtractValue | LLVMRet | LLVMUnreachable => 0,
        LLVMGetElementPtr if instruction.operands().skip(1).all(Value::is_constant) => 0,
        LLVMGetElementPtr | LLVMLoad => 4 + global_operands(),
        LLVMStore => {
            4 + global_operands()
                + 2 * i32::from(instruction.operands().next().is_some_and(Value::is_constant))
        }
        LLVMBr if instruction.condition().is_none() => 1,
        LLVMBr | LLVMPHI | LLVMZExt | LLVMSExt | LLVMInsertValue => 2,
        LLVMSwitch => 5 * instruction.block().successors().len() as i32,
        LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMSelect | LLVMLandingPad | LLVMResume => 6,
        _ if instruction.is_float_or_vector() => 5,
        _ => 3,
    }
}

fn call(call: Instruction) -> i32 {
    if is_marker(call) {
        return 0;
    }
    if !is_real_call(call) {
        return if is_memory_intrinsic(call) { 14 } else { 6 };
    }
    // A parameter passed on in its own position is already in the right register.
    let mut own = call.function().parameters();
    let set_up = |argument: Value| match own.next() {
        Some(parameter) if parameter == argument => 1,
        _ if argument.is_global_address() => 7,
        _ if argument.is_zero() => 2,
        _ if argument.is_constant() => 4,
        _ if argument.as_opcode(Opcode::LLVMAlloca).is_some() => 5,
        _ if argument.as_opcode(Opcode::LLVMGetElementPtr).is_some() => 4,
        _ => 3,
    };
    let unwind = if call.opcode() == Opcode::LLVMInvoke { 4 } else { 0 };
    5 + call.arguments().map(set_up).sum::<i32>() + unwind
}
