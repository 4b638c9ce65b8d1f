//! Optimisation remarks, which the host prints under `-Rpass` or writes to a record.

use super::{Module, Value};
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use std::ffi::{CStr, c_char};

unsafe extern "C" {
    fn auspex_remark(
        at: LLVMValueRef,
        pass: *const c_char,
        taken: bool,
        text: *const u8,
        length: usize,
    );
    fn auspex_wants_remarks(module: LLVMModuleRef, pass: *const c_char) -> bool;
}

impl Module<'_> {
    /// Whether this pass's remarks would be printed or recorded.
    pub fn wants_remarks(self, pass: &CStr) -> bool {
        unsafe { auspex_wants_remarks(self.raw(), pass.as_ptr()) }
    }
}

impl Value<'_> {
    /// At an instruction or a defined function: for `-Rpass` if taken, else for `-Rpass-missed`.
    pub fn remark(self, pass: &CStr, taken: bool, text: &str) {
        assert!(self.as_instruction().is_some() || self.as_function().is_some());
        unsafe { auspex_remark(self.raw(), pass.as_ptr(), taken, text.as_ptr(), text.len()) }
    }
}
