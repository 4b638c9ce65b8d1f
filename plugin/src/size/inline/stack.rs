//! Estimates how much deeper than stock's the stack gets, for the default cap on bare metal.
//!
//! Inlining a call adds the callee's objects and registers to a frame that stays in place during the
//! caller's other calls. Declining one adds a frame, and keeps the objects it is handed in memory.

use super::Site;
use auspex_llvm::{Function, Opcode, Value};
use rustc_hash::FxHashMap;

/// For the deepest chain of calls within one module.
pub const MAX_EXCESS_BYTES: u64 = 32;

/// Bytes beyond stock's.
#[derive(Clone, Copy, Default)]
pub struct Excess {
    /// In the function's own frame. Objects add up, but inlined calls take turns with registers.
    objects: u64,
    registers: u64,
    /// In the deepest chain of calls from it.
    below: u64,
}

impl Excess {
    pub fn bytes(self) -> u64 {
        self.objects.saturating_add(self.registers).saturating_add(self.below)
    }

    /// A caller's, with one more call.
    pub fn with(self, callee: Excess, is_inlined: bool) -> Excess {
        if !is_inlined {
            return Excess { below: self.below.max(callee.bytes()), ..self };
        }
        Excess {
            objects: self.objects.saturating_add(callee.objects),
            registers: self.registers.max(callee.registers),
            below: self.below.max(callee.below),
        }
    }

    /// The callee's, once this call is inlined against stock's choice.
    pub fn inlined(self, site: &Site) -> Excess {
        let objects = site.callee_body.stack_bytes.saturating_add(site.call.byval_bytes());
        Excess { objects, registers: register_bytes(site.callee), ..self }
    }

    /// The callee's, once this call stays against stock's choice.
    pub fn declined(self, site: &Site) -> Excess {
        let objects = site.call.arguments().filter_map(|it| it.base_pointer().as_instruction());
        let own = site.callee_body.stack_bytes.saturating_add(site.call.byval_bytes());
        let link = 2 * u64::from(site.callee.module().pointer_bytes());
        Excess {
            objects: objects.map(|it| it.alloca_bytes()).fold(own, u64::saturating_add),
            registers: link + register_bytes(site.callee),
            ..self
        }
    }
}

/// The most bytes of values that are live at once, taking the blocks in their order.
fn register_bytes(function: Function) -> u64 {
    let word = function.module().pointer_bytes();
    let mut spans: FxHashMap<Value, (usize, usize)> =
        function.parameters().map(|parameter| (parameter, (0, 0))).collect();
    let mut end = 0;
    for instruction in function.instructions() {
        end += 1;
        for operand in instruction.operands() {
            spans.entry(operand).and_modify(|span| span.1 = end);
        }
        if !instruction.is_void() && instruction.opcode() != Opcode::LLVMAlloca {
            spans.insert(*instruction, (end, end));
        }
    }
    let mut changes = vec![0; end + 1];
    for (value, (first, last)) in spans {
        let bytes = i64::from((value.scalar_bits() / 8).max(word));
        changes[first] += bytes;
        changes[last] -= bytes;
    }
    let live = changes.into_iter().scan(0, |live, change| {
        *live += change;
        Some(*live)
    });
    live.max().unwrap_or(0).unsigned_abs().next_multiple_of(2 * u64::from(word))
}
