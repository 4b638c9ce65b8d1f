//! Changes to IR.
//!
//! Lifetimes cannot say that a value has been erased. A method that erases one says so, and its
//! caller must not use any view of that value again.

use super::ir::value;
use super::{Attributes, Function, Instruction, Symbol, Type, Value};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::ffi::c_uint;

type Raw = LLVMValueRef;

unsafe extern "C" {
    fn auspex_add_function(
        neighbour: Raw,
        of: LLVMTypeRef,
        attributes: &Attributes,
        name: *const u8,
        length: usize,
        reach: Reach,
    ) -> Raw;
    fn auspex_move_body(from: Raw, to: Raw);
    fn auspex_reset_body(function: Raw) -> Raw;
    fn auspex_replace_with_alias(function: Raw, target: Raw);
    fn auspex_set_attributes(holder: Raw, list: &Attributes);
    fn auspex_set_nounwind(function: Raw);
    fn auspex_drop_hint_metadata(instruction: Raw);
    fn auspex_insert_call(before: Raw, callee: Raw, arguments: *const Value, count: usize) -> Raw;
    fn auspex_redirect_call(call: Raw, callee: Raw, added: *const Value, count: usize);
    fn auspex_insert_copy(before: Raw, original: Raw) -> Raw;
    fn auspex_insert_offset(before: Raw, base: Raw, index: Raw, stride: u64, bounded: bool) -> Raw;
    fn auspex_move_before(instruction: Raw, before: Raw);
    fn auspex_add_table(old: Raw, bytes: c_uint, values: *const i64, count: usize) -> Raw;
    fn auspex_narrow_load(load: Raw, pointer: Raw, bytes: c_uint, signed: bool);
}

/// Which code a new function may serve.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub enum Reach {
    Object = 0,
    /// The linker keeps one of all the functions of its name.
    Copies = 1,
    HiddenCopies = 2,
}

pub struct NewFunction<'a, 'ir> {
    pub name: &'a str,
    pub reach: Reach,
    pub parameters: &'a [Type<'ir>],
    pub result: Option<Type<'ir>>,
    pub attributes: Attributes<'ir>,
}

fn instruction<'ir>(raw: Raw) -> Instruction<'ir> {
    unsafe { Instruction::from_raw(raw) }
}

impl<'ir> Value<'ir> {
    pub fn replace_uses_with(self, other: Value<'ir>) {
        assert!(self.type_of() == other.type_of());
        unsafe { LLVMReplaceAllUsesWith(self.raw(), other.raw()) }
    }
}

impl<'ir> Function<'ir> {
    /// Adds a function without a body after this one.
    pub fn add_neighbour(self, new: NewFunction<'_, 'ir>) -> Function<'ir> {
        let void = || unsafe { LLVMVoidTypeInContext(LLVMGetTypeContext(self.type_of().0)) };
        let result = new.result.map_or_else(void, |result| result.0);
        let (parameters, count) = (new.parameters.as_ptr().cast_mut(), new.parameters.len());
        let (name, length) = (new.name.as_ptr(), new.name.len());
        let added = unsafe {
            let of = LLVMFunctionType(result, parameters.cast(), count as c_uint, 0);
            auspex_add_function(self.raw(), of, &new.attributes, name, length, new.reach)
        };
        value(added).as_function().expect("a function was added")
    }

    /// `other` has no body, and its parameters start with this function's.
    pub fn move_body_to(self, other: Function<'ir>) {
        unsafe { auspex_move_body(self.raw(), other.raw()) }
    }

    /// Erases the body and leaves a lone `ret`, whose operand is still to be set.
    pub fn reset_body(self) -> Instruction<'ir> {
        instruction(unsafe { auspex_reset_body(self.raw()) })
    }

    pub fn set_attributes(self, attributes: Attributes<'ir>) {
        unsafe { auspex_set_attributes(self.raw(), &attributes) }
    }

    pub fn set_nounwind(self) {
        unsafe { auspex_set_nounwind(self.raw()) }
    }

    /// Erases this function. Its name and its uses go to an alias of `target`.
    pub fn replace_with_alias(self, target: Function<'ir>) {
        unsafe { auspex_replace_with_alias(self.raw(), target.raw()) }
    }

    pub fn erase(self) {
        assert!(self.symbol().live_users().next().is_none());
        unsafe { LLVMDeleteFunction(self.raw()) }
    }
}

impl<'ir> Symbol<'ir> {
    /// Adds a constant array of `bytes`-wide integers, which takes this variable's name.
    pub fn add_replacement_table(self, bytes: u32, values: &[i64]) -> Symbol<'ir> {
        Symbol(value(unsafe {
            auspex_add_table(self.0.raw(), bytes, values.as_ptr(), values.len())
        }))
    }

    pub fn set_alignment(self, bytes: u32) {
        unsafe { LLVMSetAlignment(self.0.raw(), bytes) }
    }

    pub fn erase_variable(self) {
        assert!(self.is_variable() && self.live_users().next().is_none());
        unsafe { LLVMDeleteGlobal(self.0.raw()) }
    }
}

impl<'ir> Instruction<'ir> {
    pub fn set_operand(self, index: usize, operand: Value<'ir>) {
        assert!(self.operand(index).type_of() == operand.type_of());
        unsafe { LLVMSetOperand(self.raw(), index as c_uint, operand.raw()) }
    }

    pub fn set_call_attributes(self, attributes: Attributes<'ir>) {
        assert!(self.is_call());
        unsafe { auspex_set_attributes(self.raw(), &attributes) }
    }

    pub fn set_tail(self, tail: bool) {
        if self.is(LLVMIsACallInst) {
            unsafe { LLVMSetTailCall(self.raw(), tail.into()) }
        }
    }

    /// Drops all metadata but debug information.
    pub fn drop_hint_metadata(self) {
        unsafe { auspex_drop_hint_metadata(self.raw()) }
    }

    /// Like the other `insert` methods, this puts the new instruction before `self`.
    pub fn insert_call(self, callee: Function<'ir>, arguments: &[Value<'ir>]) -> Instruction<'ir> {
        let (start, count) = (arguments.as_ptr(), arguments.len());
        instruction(unsafe { auspex_insert_call(self.raw(), callee.raw(), start, count) })
    }

    /// The copy has the same operands, and no metadata.
    pub fn insert_copy(self, original: Instruction<'ir>) -> Instruction<'ir> {
        instruction(unsafe { auspex_insert_copy(self.raw(), original.raw()) })
    }

    pub fn insert_offset(
        self,
        base: Value<'ir>,
        index: Value<'ir>,
        stride: u64,
        in_bounds: bool,
    ) -> Value<'ir> {
        value(unsafe {
            auspex_insert_offset(self.raw(), base.raw(), index.raw(), stride, in_bounds)
        })
    }

    pub fn move_before(self, other: Instruction<'ir>) {
        unsafe { auspex_move_before(self.raw(), other.raw()) }
    }

    /// Erases this call in favour of one to `callee`, with `added` after the old arguments.
    pub fn redirect_call(self, callee: Function<'ir>, added: &[Value<'ir>]) {
        assert!(self.is_call());
        unsafe { auspex_redirect_call(self.raw(), callee.raw(), added.as_ptr(), added.len()) }
    }

    pub fn limit_load_alignment(self, bytes: u32) {
        assert!(self.is_simple_load());
        unsafe { LLVMSetAlignment(self.raw(), LLVMGetAlignment(self.raw()).min(bytes)) }
    }

    /// Erases this load in favour of a load of `bytes` from `pointer`, extended to the same type.
    pub fn narrow_load(self, pointer: Value<'ir>, bytes: u32, signed: bool) {
        assert!(self.is_simple_load());
        unsafe { auspex_narrow_load(self.raw(), pointer.raw(), bytes, signed) }
    }

    pub fn erase(self) {
        assert!(self.is_unused());
        unsafe { LLVMInstructionEraseFromParent(self.raw()) }
    }
}
