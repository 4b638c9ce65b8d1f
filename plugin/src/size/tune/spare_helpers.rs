//! `spare-helpers`: on bare metal a helper costs its whole routine if nothing else needs it. So where
//! all of a module's uses of one have a short form without it, they get that form.
//!
//!     t / 8  (64 bits)       =>   (t + ((uint64_t)(t >> 63) >> 61)) >> 3
//!     memset(p, 0, 12)       =>   p[0] = p[1] = p[2] = 0  (words)
//!
//! The first adds the divisor less one to a negative number, so that the shift rounds towards zero.
//! The second needs a plain `memset` of whole, aligned words. Neither has a branch or a call.

use crate::analysis::functions::{emitted, is_bare};
use crate::analysis::helpers::{Family, Processor};
use auspex_llvm::{Builder, Function, Instruction, Module, Opcode};

/// Past these, the short forms cost too much in a program that links the helper all the same.
const MAX_DIVISIONS: usize = 8;
const MAX_BYTES_CLEARED: i64 = 32;
const WORD: i64 = 4;

/// Which helpers a module can do without.
#[derive(Clone, Copy, Default)]
pub struct Spared {
    division: bool,
    clearing: bool,
}

fn is_wide_division(instruction: Instruction) -> bool {
    let needs_helper = || Processor::of(instruction.function()).helper(instruction);
    matches!(instruction.opcode(), Opcode::LLVMSDiv | Opcode::LLVMSRem)
        && instruction.scalar_bits() > 8 * instruction.function().module().pointer_bytes()
        && needs_helper().is_some_and(|helper| helper.family == Family::Divide)
}

/// The logarithm of its divisor.
fn shift_of(division: Instruction) -> Option<i64> {
    let divisor = division.operand(1).as_i64().filter(|&it| it > 1 && it.count_ones() == 1)?;
    (division.integer_bits() == 64).then(|| divisor.ilog2().into())
}

fn is_memset(instruction: Instruction) -> bool {
    instruction.intrinsic_stem() == Some(b"memset") || instruction.callee_name() == b"memset"
}

fn bytes_cleared(memset: Instruction) -> Option<i64> {
    let is_plain = memset.intrinsic().is_some_and(|name| name.starts_with(b"memset.p0."))
        && memset.operand(1).is_zero()
        && memset.operand(3).is_zero()
        && memset.argument_alignment(0) >= WORD as u64;
    let bytes = is_plain.then(|| memset.operand(2).as_i64()).flatten();
    bytes.filter(|bytes| (0..=MAX_BYTES_CLEARED).contains(bytes) && bytes % WORD == 0)
}

impl Spared {
    pub fn of(module: Module) -> Spared {
        if !is_bare(module) {
            return Spared::default();
        }
        let code = || emitted(module).flat_map(Function::instructions);
        let shifts: Option<Vec<_>> =
            code().filter(|&it| is_wide_division(it)).map(shift_of).collect();
        let cleared: Option<i64> = code().filter(|&it| is_memset(it)).map(bytes_cleared).sum();
        Spared {
            division: shifts.is_some_and(|shifts| shifts.len() <= MAX_DIVISIONS),
            clearing: cleared.is_some_and(|bytes| bytes <= MAX_BYTES_CLEARED),
        }
    }

    /// How many uses it replaced.
    pub fn apply(self, function: Function) -> usize {
        let replace = |&instruction: &Instruction| match () {
            () if self.division && is_wide_division(instruction) => {
                shift_of(instruction).map(|shift| divide(instruction, shift)).is_some()
            }
            () if self.clearing && is_memset(instruction) => {
                bytes_cleared(instruction).map(|bytes| clear(instruction, bytes)).is_some()
            }
            () => false,
        };
        Vec::from_iter(function.instructions()).into_iter().filter(replace).count()
    }
}

fn divide(division: Instruction, shift: i64) {
    use Opcode::*;
    let out = Builder::before(division);
    let with = |opcode, value, number| out.binary(opcode, value, out.integer(64, number));
    let dividend = out.freeze(division.operand(0));
    let bias = with(LLVMLShr, with(LLVMAShr, dividend, 63), 64 - shift);
    let rounded = out.binary(LLVMAdd, dividend, bias);
    division.replace_uses_with(match division.opcode() {
        LLVMSDiv => with(LLVMAShr, rounded, shift),
        _ => out.binary(LLVMSub, dividend, with(LLVMAnd, rounded, -1 << shift)),
    });
    division.erase();
}

fn clear(memset: Instruction, bytes: i64) {
    let out = Builder::before(memset);
    for offset in (0..bytes).step_by(WORD as usize) {
        out.store(out.integer(32, 0), out.offset(memset.operand(0), out.module().index(offset)));
    }
    memset.erase();
}
