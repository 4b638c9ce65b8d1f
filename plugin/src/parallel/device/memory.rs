//! Which memory a kernel's instruction touches, and how much of it.

use super::builtins::Builtin;
use auspex_llvm::{Function, Instruction, Offset, Opcode, Value};
use std::collections::HashSet;

/// In `kernel_arg_addr_space`, which has SPIR's numbers on every target.
const LOCAL_SPACE: i64 = 3;
/// For a copy whose length is no constant.
const ASSUMED_BLOCK: f64 = 64.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Global,
    Local,
    Private,
}

pub struct Access<'ir> {
    pub address: Value<'ir>,
    /// What sets the place besides the address, as the coordinates of a pixel do.
    pub index: Option<Value<'ir>>,
    pub bytes: f64,
    pub is_store: bool,
}

/// Compiling for the host erases address spaces, so they are told from what a pointer is based on.
pub struct Spaces<'ir> {
    local_parameters: HashSet<Value<'ir>>,
}

impl<'ir> Access<'ir> {
    pub fn of(instruction: Instruction<'ir>) -> Option<Self> {
        let size = |value: Value<'ir>| match value.is_void() || value.is_scalable() {
            true => 0.0,
            false => instruction.function().module().bytes_of(value.type_of()) as f64,
        };
        let load =
            |address, index| Access { address, index, bytes: size(*instruction), is_store: false };
        let store = |address, index, bytes| Access { address, index, bytes, is_store: true };
        let arguments: Vec<Value> = instruction.arguments().collect();
        Some(match (instruction.opcode(), Builtin::of(instruction), &arguments[..]) {
            (Opcode::LLVMLoad, ..) => load(instruction.operand(0), None),
            (Opcode::LLVMStore, ..) => {
                store(instruction.operand(1), None, size(instruction.operand(0)))
            }
            (_, Some(Builtin::VectorLoad), &[index, address])
            | (_, Some(Builtin::ImageRead), &[address, .., index]) => load(address, Some(index)),
            (_, Some(Builtin::VectorStore), &[stored, index, address])
            | (_, Some(Builtin::ImageWrite), &[address, index, stored]) => {
                store(address, Some(index), size(stored))
            }
            (_, Some(Builtin::Block), &[address, _, length, ..]) => {
                store(address, None, length.as_i64().map_or(ASSUMED_BLOCK, |it| it.max(0) as f64))
            }
            _ => return None,
        })
    }
}

/// None unless it is a `getelementptr`.
pub fn offset(address: Instruction) -> Option<Offset> {
    address.as_opcode(Opcode::LLVMGetElementPtr)?;
    // Other address spaces are read by their last index: the clean-up leaves at most one that varies.
    address.function().module().offset(*address).or_else(|| {
        let (base, index) = (address.operand(0), address.operands().skip(1).last()?);
        let stride = address.index_stride() as i64;
        let fixed = index.as_i64().map(|index| index.saturating_mul(stride));
        let terms = Vec::from_iter(fixed.is_none().then_some((index, stride)));
        Some(Offset { base, fixed: fixed.unwrap_or(0), terms, in_bounds: false })
    })
}

/// The parameter or the variable that `address` points into, as far as that can be told.
pub fn base(address: Value) -> Value {
    use Opcode::*;
    let before = |pointer: &Value<'_>| match pointer.as_instruction().map(Instruction::opcode) {
        Some(LLVMGetElementPtr | LLVMBitCast | LLVMAddrSpaceCast | LLVMPHI) => Some(0),
        Some(LLVMSelect) => Some(1),
        _ => None,
    };
    let steps = std::iter::successors(Some(address), |it| before(it).map(|at| it.operand(at)));
    // A pointer that a loop moves is based on itself.
    steps.take(32).last().unwrap_or(address).base_pointer()
}

impl<'ir> Spaces<'ir> {
    pub fn of(kernel: Function<'ir>) -> Self {
        let spaces = kernel.metadata_numbers("kernel_arg_addr_space").unwrap_or_default();
        let local = kernel.parameters().zip(spaces).filter(|&(_, space)| space == LOCAL_SPACE);
        Spaces { local_parameters: local.map(|(parameter, _)| parameter).collect() }
    }

    pub fn holding(&self, address: Value<'ir>) -> Space {
        let base = base(address);
        // clang makes a `local` array a static variable with no initial value.
        let is_local_array = base.is_mutable_global() && base.operands().any(Value::is_undefined);
        if base.as_opcode(Opcode::LLVMAlloca).is_some() {
            Space::Private
        } else if is_local_array || self.local_parameters.contains(&base) {
            Space::Local
        } else {
            Space::Global
        }
    }
}
