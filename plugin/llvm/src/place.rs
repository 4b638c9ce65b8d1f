//! Source positions, which the IR has under `-g` and whenever remarks are on.

use super::Value;
use super::ir::narrow_bytes;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use std::ffi::{c_char, c_uint};
use std::path::Path;

impl Value<'_> {
    /// The file, line and column of an instruction or a function.
    pub fn place(self) -> Option<(String, u32, u32)> {
        let line = Some(unsafe { LLVMGetDebugLocLine(self.raw()) }).filter(|&line| line > 0)?;
        let text = |read: unsafe extern "C" fn(LLVMValueRef, *mut c_uint) -> *const c_char| {
            String::from_utf8_lossy(narrow_bytes(|length| unsafe { read(self.raw(), length) }))
        };
        let (folder, name) = (text(LLVMGetDebugLocDirectory), text(LLVMGetDebugLocFilename));
        let file = Path::new(&*folder).join(&*name).display().to_string();
        Some((file, line, unsafe { LLVMGetDebugLocColumn(self.raw()) }))
    }
}
