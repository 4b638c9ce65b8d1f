//! One function's registers, as the allocator has chosen them. A *colour* is the number that
//! encodes a general register.

use super::host::{Sink, append};
use super::machine::Code;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::ops::Range;

/// The shim's `AuspexAllocation`, only ever seen behind a reference.
#[repr(C)]
pub struct Allocation([u8; 0]);

/// An allocation whose colours are known.
pub struct Palette<'a>(&'a Allocation);

/// A virtual register that has a colour.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Held(u32);

#[repr(C)]
pub struct Move {
    pub value: Held,
    pub colour: u32,
}

pub type Segments = Vec<Range<i32>>;

pub(crate) unsafe extern "C" fn add_segment(to: *mut std::ffi::c_void, start: c_int, end: c_int) {
    unsafe { &mut *to.cast::<Segments>() }.push(start..end);
}

const VIRTUAL: u32 = 1 << 31;

unsafe extern "C" {
    safe fn auspex_allocation_code(allocation: &Allocation) -> Code<'_>;
    fn auspex_allocation_list(allocation: &Allocation, append: Sink, to: *mut std::ffi::c_void);
    fn auspex_allocation_opcode_name(allocation: &Allocation, opcode: c_uint) -> *const c_char;
    fn auspex_allocation_paint(allocation: &Allocation, class: *const c_char);
    fn auspex_allocation_colour(allocation: &Allocation, register: c_uint) -> c_int;
    fn auspex_allocation_unsaved_colours(allocation: &Allocation) -> u32;
    fn auspex_allocation_segments(
        allocation: &Allocation,
        value: Held,
        context: *mut std::ffi::c_void,
        add: unsafe extern "C" fn(*mut std::ffi::c_void, c_int, c_int),
    );
    fn auspex_allocation_allows(allocation: &Allocation, value: Held, colour: c_uint) -> bool;
    fn auspex_allocation_move(allocation: &Allocation, moves: *const Move, count: usize) -> bool;
}

impl Allocation {
    /// As JSON, for the checker.
    pub fn listing(&self) -> Vec<u8> {
        let mut json = Vec::new();
        unsafe { auspex_allocation_list(self, append, (&raw mut json).cast()) };
        json
    }

    /// `class` is LLVM's name for the target's general registers.
    pub fn palette(&self, class: &CStr) -> Palette<'_> {
        unsafe { auspex_allocation_paint(self, class.as_ptr()) };
        Palette(self)
    }
}

impl<'a> Palette<'a> {
    pub fn code(&self) -> Code<'a> {
        auspex_allocation_code(self.0)
    }

    /// `opcode` came from an instruction.
    pub fn opcode_name(&self, opcode: u32) -> &'a str {
        super::machine::name(unsafe { auspex_allocation_opcode_name(self.0, opcode) })
    }

    /// The colour of `register`, which came from an operand, and the value if it is one.
    pub fn colour(&self, register: u32) -> Option<(u8, Option<Held>)> {
        let colour = unsafe { auspex_allocation_colour(self.0, register) }.try_into().ok()?;
        Some((colour, (register & VIRTUAL != 0).then_some(Held(register))))
    }

    /// One bit for each colour that the function would have to start saving.
    pub fn unsaved(&self) -> u32 {
        unsafe { auspex_allocation_unsaved_colours(self.0) }
    }

    /// The stretches of code in which the value is live.
    pub fn segments(&self, value: Held) -> Segments {
        let mut segments = Segments::new();
        unsafe {
            auspex_allocation_segments(self.0, value, (&raw mut segments).cast(), add_segment)
        };
        segments
    }

    /// As far as its class, calls and fixed registers go. Other values are not considered.
    pub fn allows(&self, value: Held, colour: u8) -> bool {
        unsafe { auspex_allocation_allows(self.0, value, colour.into()) }
    }

    /// Makes all of the moves, unless LLVM finds that one interferes with something.
    pub fn make(&self, moves: &[Move]) -> bool {
        unsafe { auspex_allocation_move(self.0, moves.as_ptr(), moves.len()) }
    }
}
