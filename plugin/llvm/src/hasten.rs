//! The edits of IR that build hot code for speed. Each drops what LLVM has cached of the function.

use super::ir::{present, value};
use super::{Block, Function, Host, Instruction};
use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use std::ffi::c_uint;

unsafe extern "C" {
    fn auspex_forget_analyses(host: &Host, function: LLVMValueRef);
    fn auspex_drop_attribute(function: LLVMValueRef, name: *const u8, length: usize);
    fn auspex_inline_merging(call: LLVMValueRef) -> bool;
    fn auspex_confine_loop_passes(
        host: &Host,
        function: LLVMValueRef,
        headers: *const LLVMBasicBlockRef,
        count: usize,
    );
    fn auspex_extract_region(
        blocks: *const LLVMBasicBlockRef,
        count: usize,
        most_values: c_uint,
    ) -> LLVMValueRef;
    fn auspex_weighted_copy(host: &Host, function: LLVMValueRef) -> LLVMValueRef;
}

fn raw(blocks: &[Block]) -> Vec<LLVMBasicBlockRef> {
    blocks.iter().map(|block| block.raw()).collect()
}

impl Host {
    /// Call it after any other edit, and before erasing a function.
    pub fn forget(&self, function: Function) {
        unsafe { auspex_forget_analyses(self, function.raw()) }
    }

    /// From the function and from its calls.
    pub fn drop_attribute(&self, function: Function, name: &str) {
        unsafe { auspex_drop_attribute(function.raw(), name.as_ptr(), name.len()) }
        self.forget(function);
    }

    /// As LLVM's inliner would. It erases the call if it succeeds.
    pub fn inline(&self, call: Instruction) -> bool {
        assert!(call.callee().is_some_and(Function::is_defined));
        self.forget(call.function());
        unsafe { auspex_inline_merging(call.raw()) }
    }

    /// Keeps the vectoriser and the unroller from the function's other loops.
    pub fn confine_loop_passes(&self, function: Function, headers: &[Block]) {
        let headers = raw(headers);
        unsafe { auspex_confine_loop_passes(self, function.raw(), headers.as_ptr(), headers.len()) }
    }

    /// Moves a region, whose one entry comes first, to a new function with few parameters.
    pub fn extract<'ir>(&self, region: &[Block<'ir>], most_values: u32) -> Option<Function<'ir>> {
        self.forget(region[0].function());
        let blocks = raw(region);
        let part = unsafe { auspex_extract_region(blocks.as_ptr(), blocks.len(), most_values) };
        present(part).map(|part| Function(value(part)))
    }

    /// A private copy, whose branches keep their present odds through any passes.
    pub fn weighted_copy<'ir>(&self, function: Function<'ir>) -> Function<'ir> {
        Function(value(unsafe { auspex_weighted_copy(self, function.raw()) }))
    }
}
