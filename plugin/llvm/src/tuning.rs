//! The queries and edits of IR that `tune` needs.

use super::{Block, Function, Instruction, Module, Opcode, Value};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMModuleRef, LLVMValueRef};
use llvm_sys::{LLVMCallConv, LLVMTypeKind};
use std::ffi::c_uint;

unsafe extern "C" {
    fn auspex_is_position_independent(module: LLVMModuleRef) -> bool;
    fn auspex_add_blank_function(
        pattern: LLVMValueRef,
        name: *const u8,
        length: usize,
        owner: LLVMValueRef,
    ) -> LLVMValueRef;
    fn auspex_move_function(function: LLVMValueRef, after: LLVMValueRef);
    fn auspex_split_edge(from: LLVMBasicBlockRef, to: LLVMBasicBlockRef) -> LLVMBasicBlockRef;
    fn auspex_mark_unpredictable(branch: LLVMValueRef);
    fn auspex_has_named_metadata(module: LLVMModuleRef, name: *const u8, length: usize) -> bool;
    fn auspex_index_stride(address: LLVMValueRef) -> u64;
    fn auspex_can_return_twice(call: LLVMValueRef) -> bool;
    fn auspex_case_value(switch: LLVMValueRef, index: c_uint) -> LLVMValueRef;
}

/// Whether a calling convention treats registers and the stack as C does on its target.
fn is_ordinary(convention: c_uint) -> bool {
    use LLVMCallConv::*;
    [LLVMCCallConv, LLVMFastCallConv, LLVMARMAAPCSCallConv, LLVMARMAAPCSVFPCallConv]
        .iter()
        .any(|&known| known as c_uint == convention)
}

impl Module<'_> {
    pub fn is_position_independent(self) -> bool {
        unsafe { auspex_is_position_independent(self.raw()) }
    }

    pub fn has_metadata_named(self, name: &str) -> bool {
        unsafe { auspex_has_named_metadata(self.raw(), name.as_ptr(), name.len()) }
    }
}

impl Function<'_> {
    /// Adds an empty, private function with this one's target and kind of unwind table. The linker
    /// keeps or drops it with the COMDAT of its `owner`.
    pub fn add_blank_like(self, name: &str, owner: Option<Self>) -> Self {
        let owner = owner.map_or(std::ptr::null_mut(), |owner| owner.raw());
        Function(super::ir::value(unsafe {
            auspex_add_blank_function(self.raw(), name.as_ptr(), name.len(), owner)
        }))
    }

    /// In the module, and so in the object.
    pub fn move_after(self, other: Self) {
        unsafe { auspex_move_function(self.raw(), other.raw()) }
    }

    pub fn has_ordinary_convention(self) -> bool {
        is_ordinary(self.convention())
    }
}

impl Block<'_> {
    /// Puts a new block on the one edge to `next`.
    pub fn split_edge_to(self, next: Self) -> Self {
        super::ir::block(unsafe { auspex_split_edge(self.raw(), next.raw()) })
    }
}

impl<'ir> Instruction<'ir> {
    pub fn calls_ordinarily(self) -> bool {
        self.is_call()
            && is_ordinary(unsafe { LLVMGetInstructionCallConv(self.raw()) })
            && !unsafe { auspex_can_return_twice(self.raw()) }
    }

    /// The back end then tests the branch's whole condition at once.
    pub fn mark_unpredictable(self) {
        unsafe { auspex_mark_unpredictable(self.raw()) }
    }

    pub fn makes_token(self) -> bool {
        self.type_kind() == LLVMTypeKind::LLVMTokenTypeKind
    }

    /// The bytes that the last index of an address computation steps over.
    pub fn index_stride(self) -> u64 {
        let is_address = self.opcode() == Opcode::LLVMGetElementPtr;
        if is_address { unsafe { auspex_index_stride(self.raw()) } } else { 0 }
    }

    /// The value of each case of a switch, in the order of its successors after the default.
    pub fn case_values(self) -> impl Iterator<Item = Value<'ir>> + use<'ir> {
        let is_switch = self.opcode() == Opcode::LLVMSwitch;
        let cases = if is_switch { self.block().successors().len() - 1 } else { 0 };
        (0..cases as c_uint)
            .map(move |index| super::ir::value(unsafe { auspex_case_value(self.raw(), index) }))
    }
}
