//! Rough costs of instructions on a current desktop or server core, in quarter cycles. They need
//! only keep work in proportion: the model learns how far each kind of loop is from them.

use super::library::{Known, known};
use auspex_llvm::{Instruction, Opcode};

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
    use Opcode::*;
    let is_root = instruction.callee_name().starts_with(b"sqrt")
        || instruction.intrinsic_stem() == Some(b"sqrt");
    match (instruction.opcode(), known(instruction)) {
        _ if is_root => (Kind::Division, 20.0),
        (_, Some(Known::Note | Known::Fatal)) => (Kind::Other, 0.0),
        (_, Some(Known::Operation)) if instruction.is_float_or_vector() => (Kind::Float, 3.0),
        (_, Some(Known::Operation)) => (Kind::Other, 3.0),
        (_, Some(Known::Fill)) => (Kind::Store, 8.0),
        (_, Some(Known::Quick)) => (Kind::Call, 20.0),
        (LLVMCall | LLVMInvoke | LLVMFRem, _) => (Kind::Call, 120.0),
        (LLVMLoad, _) => (Kind::Load, 2.0),
        (LLVMStore, _) => (Kind::Store, 3.0),
        (LLVMAtomicRMW, _) => (Kind::Atomic, 80.0),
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
