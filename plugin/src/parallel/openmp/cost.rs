//! Rough costs of instructions on a current desktop or server core, in quarter cycles. They need
//! only keep work in proportion: the model learns how far each kind of loop is from them.

use super::library::{Known, known, math_stem};
use auspex_llvm::{Instruction, Opcode, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Load,
    Store,
    Float,
    Division,
    Call,
    Atomic,
    Other,
}

/// The kind of an instruction, and the time that it takes among many independent ones.
pub fn throughput(instruction: Instruction) -> (Kind, f64) {
    let (kind, cost) = on_plain_types(instruction);
    let parts = || instruction.operands().chain([*instruction]).filter(|it| !it.is_void());
    let bits = |part: Value| match part.is_float_or_vector() || part.integer_bits() > 0 {
        true => 8.0 * instruction.function().module().bytes_of(part.type_of()) as f64,
        false => 0.0,
    };
    let words = (parts().map(bits).fold(0.0, f64::max) / 64.0).max(1.0);
    let is_long_real = |part: Value| part.is_float() && part.scalar_bits() > 64;
    let is_product = kind == Kind::Division || instruction.opcode() == Opcode::LLVMMul;
    let factor = match kind {
        _ if words == 1.0 => 1.0,
        // Beyond `double`, a library or microcode does the work.
        Kind::Call | Kind::Float | Kind::Division if parts().any(is_long_real) => {
            let is_emulated = parts().any(|part| is_long_real(part) && part.scalar_bits() == 128);
            match (is_emulated, kind) {
                (true, Kind::Call) => 150.0,
                (true, _) => 60.0,
                (false, Kind::Call) => 50.0,
                (false, _) => 3.0,
            }
        }
        _ if is_product && instruction.integer_bits() > 0 => words * words,
        _ => (words / 2.0).max(1.0),
    };
    (kind, cost * factor)
}

/// The most that it takes for any operands, with its memory in the cache.
pub fn worst(instruction: Instruction) -> f64 {
    let factor = match math_stem(instruction) {
        _ if instruction.opcode() == Opcode::LLVMFRem => LONG_DIVISION,
        _ if instruction.callee_name().starts_with(b"_FortranAMod") => LONG_DIVISION,
        Some(b"fmod" | b"remainder") => LONG_DIVISION,
        Some(_) => 4.0,
        None => 1.0,
    };
    factor * throughput(instruction).1
}

/// A remainder takes a step for each bit between the exponents of its operands.
const LONG_DIVISION: f64 = 200.0;

fn on_plain_types(instruction: Instruction) -> (Kind, f64) {
    use Opcode::*;
    let is_intricate = |stem: &[u8]| {
        matches!(stem, b"ccos" | b"cexp" | b"clog" | b"cpow" | b"csin" | b"csqrt" | b"tgamma")
    };
    let is_root = instruction.callee_name().starts_with(b"sqrt")
        || instruction.intrinsic_stem() == Some(b"sqrt");
    match (instruction.opcode(), known(instruction)) {
        _ if is_root => (Kind::Division, 20.0),
        _ if instruction.intrinsic_stem() == Some(b"powi") => (Kind::Call, 120.0),
        (_, Some(Known::Quick)) if instruction.callee_name().starts_with(b"__div") => {
            (Kind::Call, 160.0)
        }
        (_, Some(Known::Note | Known::Fatal)) => (Kind::Other, 0.0),
        (_, Some(Known::Operation)) if instruction.is_float_or_vector() => (Kind::Float, 3.0),
        (_, Some(Known::Operation)) => (Kind::Other, 3.0),
        (_, Some(Known::Fill)) => (Kind::Store, 8.0),
        (_, Some(Known::Quick)) => (Kind::Call, 20.0),
        (_, Some(Known::Allocate | Known::Release)) => (Kind::Call, 400.0),
        _ if math_stem(instruction).is_some_and(is_intricate) => (Kind::Call, 800.0),
        (LLVMCall | LLVMInvoke | LLVMFRem, _) => (Kind::Call, 120.0),
        (LLVMLoad, _) => (Kind::Load, 2.0),
        (LLVMStore, _) => (Kind::Store, 3.0),
        (LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence, _) => (Kind::Atomic, 80.0),
        (LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFNeg | LLVMFCmp, _) => (Kind::Float, 2.0),
        (LLVMSIToFP | LLVMUIToFP | LLVMFPToSI | LLVMFPToUI | LLVMFPExt | LLVMFPTrunc, _) => {
            (Kind::Float, 4.0)
        }
        (LLVMFDiv, _) => (Kind::Division, 16.0),
        (LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem, _) if instruction.operand(1).is_integer() => {
            (Kind::Other, 6.0)
        }
        (LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem, _) => (Kind::Division, 28.0),
        (LLVMMul, _) => (Kind::Other, 2.0),
        (LLVMBr | LLVMSwitch, _) if instruction.condition().is_some() => (Kind::Other, 1.0),
        (LLVMBr | LLVMPHI | LLVMGetElementPtr | LLVMSExt | LLVMZExt | LLVMTrunc, _) => {
            (Kind::Other, 0.0)
        }
        _ => (Kind::Other, 1.0),
    }
}

/// The time until its result can be used.
pub fn latency(instruction: Instruction) -> f64 {
    match throughput(instruction) {
        (_, 0.0) => 0.0,
        (Kind::Load, _) => 24.0,
        (Kind::Float, _) => 14.0,
        (Kind::Division, _) => 60.0,
        (Kind::Other, cost) => 4.0 * cost,
        (_, cost) => 1.5 * cost,
    }
}

/// The size of a load or a store.
pub fn bytes(instruction: Instruction) -> Option<f64> {
    let moved = match instruction.opcode() {
        Opcode::LLVMLoad => *instruction,
        Opcode::LLVMStore => instruction.operand(0),
        Opcode::LLVMAtomicRMW => instruction.operand(1),
        _ => return None,
    };
    Some(instruction.function().module().bytes_of(moved.type_of()) as f64)
}
