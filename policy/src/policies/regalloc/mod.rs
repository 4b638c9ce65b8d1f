//! The schema of the `regalloc` policy. From a function's machine code, its model sets the
//! [`Advice`] by which LLVM's allocator weighs and orders that function's live ranges.

mod advice;
pub mod colouring;
pub mod echoes;

pub use advice::{Advice, FACTS, NamedAdvice, TERMS};

use crate::schema::{Schema, features};

pub const ADVISE_RANGES: &str = "advise-ranges";
pub const ECHO_RUNS: &str = "echo-runs";

pub static SCHEMA: Schema = Schema {
    policy: "regalloc",
    names: Features::NAMES,
    descriptions: Features::DESCRIPTIONS,
    headings: Features::HEADINGS,
    outputs: &TERMS,
    actions: &[ADVISE_RANGES, ECHO_RUNS],
};

features! {
    ["Size"]
    /// Machine instructions, just before registers are given out
    instructions,
    /// Basic blocks
    blocks,
    /// Calls, per 100 instructions
    calls,

    ["Pressure"]
    /// The most values that are live at once, per 100 registers
    peak_pressure,
    /// Values that start when no register is left, per 100 values
    crowded_values,
    /// Values that outlive a call, per 100 values
    values_across_calls,
    /// Values that outlive their block, per 100 values
    values_across_blocks,

    ["Copies and literals"]
    /// Copies between values, per 100 instructions
    copies,
    /// Copies to and from fixed registers, per 100 instructions
    fixed_copies,
    /// Values that are constants or addresses, and can be made again, per 100 values
    repeatable_values,
    /// Instructions that name a stack object, per 100
    stack_accesses,

    ["Repeats"]
    /// Instructions that end a run of three opcodes which the function has had before, per 100
    repeats,

    ["Heat"]
    /// The mean heat of its instructions, in 16ths; 0 where time does not count
    heat,
    /// The allocator is told that every block runs once
    levels_frequencies,

    ["The target"]
    /// The target is x86-64
    target_is_x86,
    /// The target is 32-bit Arm, with the wide instructions
    target_is_thumb2,
    /// The target is Cortex-M0 or M23
    target_is_thumb1,
    /// The target is AArch64
    target_is_aarch64,
    /// The target is RISC-V
    target_is_riscv,
}
