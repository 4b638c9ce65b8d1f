//! The integers and pointers that a kernel reads from a struct or a global variable, and never
//! changes. They are parameters by another name: `job.count`, `this->rows`, `grid->cells`.

use super::memory::{self, Access, Space, Spaces};
use crate::analysis::flow::Flow;
use auspex_llvm::{Function, Instruction, Opcode, Value};
use std::collections::HashSet;
use std::iter::successors;

/// The loads, each after that of the pointer which it goes through.
pub struct Fields<'ir>(pub Vec<Instruction<'ir>>);

/// The pointer that `address` is an offset of, the constant part of that offset, and whether that
/// is all of it.
fn split(address: Value) -> (Value, i64, bool) {
    let (mut base, mut fixed, mut is_fixed) = (address, 0i64, true);
    while let Some(offset) = base.as_instruction().and_then(memory::offset) {
        (base, fixed) = (offset.base, fixed.wrapping_add(offset.fixed));
        is_fixed &= offset.terms.is_empty();
    }
    (base, fixed, is_fixed)
}

impl<'ir> Fields<'ir> {
    pub fn of(kernel: Function<'ir>, flow: &Flow<'ir>) -> Self {
        let spaces = Spaces::of(kernel);
        let accesses = flow.instructions().filter_map(Access::of);
        // What is written, or is the start of an array.
        let data: HashSet<(Value, i64)> = accesses
            .map(|access| (split(access.address), access.is_store))
            .filter(|&((.., is_fixed), is_store)| is_store || !is_fixed)
            .map(|((base, fixed, _), _)| (base, fixed))
            .collect();
        let mut fields = Fields(Vec::new());
        for load in flow.instructions().filter(|it| it.is_simple_load()) {
            let (base, fixed, is_fixed) = split(load.operand(0));
            let is_given = base.as_instruction().is_none_or(|it| fields.contains(it));
            if (load.is_pointer() || load.integer_bits() > 0)
                && is_fixed
                && is_given
                && !data.contains(&(base, fixed))
                && spaces.holding(base) == Space::Global
            {
                fields.0.push(load);
            }
        }
        fields
    }

    pub fn contains(&self, instruction: Instruction<'ir>) -> bool {
        self.0.contains(&instruction)
    }

    /// The parameters as they would be if each field were passed in its struct's place.
    pub fn as_parameters(&self, kernel: Function<'ir>, flow: &Flow<'ir>) -> Vec<Value<'ir>> {
        let bases = |of_fields| -> HashSet<Value> {
            let accesses = flow.instructions().filter(|&it| self.contains(it) == of_fields);
            accesses.filter_map(Access::of).map(|it| memory::base(it.address)).collect()
        };
        let (structs, buffers) = (bases(true), bases(false));
        let all = kernel.parameters().chain(self.0.iter().map(|load| **load));
        all.filter(|it| !structs.contains(it) || buffers.contains(it)).collect()
    }
}

/// Reads each field at the start. LLVM reads a loop's bound anew after every store that might
/// change it, which hides how long the loop is. Says whether there was any.
pub fn read_first(kernel: Function) -> bool {
    let fields = Fields::of(kernel, &Flow::of(kernel));
    let end = kernel.entry().terminator();
    for &load in fields.0.iter().filter(|load| load.block() != kernel.entry()) {
        let steps = successors(Some(load), |it| it.operand(0).as_opcode(Opcode::LLVMGetElementPtr));
        let steps = Vec::from_iter(steps);
        let later = steps.into_iter().rev().filter(|step| step.block() != kernel.entry());
        later.for_each(|step| step.move_before(end));
    }
    !fields.0.is_empty()
}
