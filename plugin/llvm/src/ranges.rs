//! One function's live ranges, as LLVM's greedy allocator is about to take them.

use super::allocation::{Segments, add_segment};
use super::machine::Code;
use std::ffi::{c_int, c_void};

/// The shim's `AuspexRanges`, only ever seen behind a reference.
#[repr(C)]
pub struct Ranges([u8; 0]);

/// The life of one value, or of a part that the allocator has split off.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Range {
    /// In instructions.
    pub length: i32,
    pub reads: i32,
    pub writes: i32,
    /// Those of its reads and writes that copy to or from another value.
    pub copies: i32,
    /// The same for a fixed register, as that of an argument.
    pub fixed_copies: i32,
    /// The calls that it outlives.
    pub calls: i32,
    /// How many its class has.
    pub registers: i32,
    pub is_in_one_block: bool,
    /// It can be made again, in place of a reload.
    pub is_repeatable: bool,
    pub is_split: bool,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Advice {
    /// A range evicts only lighter ones.
    pub weight: f32,
    /// Higher ones get their registers first.
    pub priority: u32,
}

/// Changes LLVM's own advice on a range that may be spilled.
pub type RangeAdvisor = Box<dyn Fn(&Range, Advice) -> Advice>;

unsafe extern "C" {
    safe fn auspex_ranges_code(ranges: &Ranges) -> Code<'_>;
    fn auspex_ranges_describe(ranges: &Ranges, value: u32) -> Range;
    fn auspex_ranges_segments(
        ranges: &Ranges,
        value: u32,
        context: *mut c_void,
        add: unsafe extern "C" fn(*mut c_void, c_int, c_int),
    );
}

impl Ranges {
    pub fn code(&self) -> Code<'_> {
        auspex_ranges_code(self)
    }

    /// `value` is a virtual register that came from an operand. With it come the stretches of code
    /// in which it is live.
    pub fn of(&self, value: u32) -> (Range, Segments) {
        let mut segments = Segments::new();
        unsafe { auspex_ranges_segments(self, value, (&raw mut segments).cast(), add_segment) };
        (unsafe { auspex_ranges_describe(self, value) }, segments)
    }
}
