//! Puts data, and the code of another module, in a module.

use super::ir::value;
use super::{Function, Module, Value};
use anyhow::{Result, ensure};
use llvm_sys::LLVMLinkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
use llvm_sys::bit_reader::LLVMParseBitcodeInContext2;
use llvm_sys::core::*;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::LLVMValueRef;
use std::ffi::c_uint;

impl<'ir> Module<'ir> {
    fn add_variable(self, initial: LLVMValueRef, is_constant: bool) -> Value<'ir> {
        unsafe {
            let variable = LLVMAddGlobal(self.raw(), LLVMTypeOf(initial), c"auspex".as_ptr());
            LLVMSetInitializer(variable, initial);
            LLVMSetGlobalConstant(variable, is_constant.into());
            LLVMSetLinkage(variable, LLVMPrivateLinkage);
            value(variable)
        }
    }

    /// A constant that holds `bytes` and then a zero.
    pub fn add_bytes(self, bytes: &[u8]) -> Value<'ir> {
        let (start, length) = (bytes.as_ptr().cast(), bytes.len() as c_uint);
        let context = unsafe { LLVMGetModuleContext(self.raw()) };
        #[allow(deprecated, reason = "an older LLVM lacks its successor, and must still load this")]
        self.add_variable(unsafe { LLVMConstStringInContext(context, start, length, 0) }, true)
    }

    /// A variable that holds a null pointer.
    pub fn add_pointer(self) -> Value<'ir> {
        let byte = unsafe { LLVMInt8TypeInContext(LLVMGetModuleContext(self.raw())) };
        self.add_variable(unsafe { LLVMConstNull(LLVMPointerType(byte, 0)) }, false)
    }

    /// Links in `bitcode`, which must suit this target. No view of a function that it defines may
    /// be used afterwards.
    pub fn absorb(self, bitcode: &[u8]) -> Result<()> {
        let (start, length, name) = (bitcode.as_ptr().cast(), bitcode.len(), c"auspex".as_ptr());
        let mut other = std::ptr::null_mut();
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, length, name);
            let context = LLVMGetModuleContext(self.raw());
            let is_read = LLVMParseBitcodeInContext2(context, buffer, &mut other) == 0;
            LLVMDisposeMemoryBuffer(buffer);
            ensure!(is_read, "this LLVM cannot read its bitcode");
            LLVMSetTarget(other, LLVMGetTarget(self.raw()));
            LLVMSetDataLayout(other, LLVMGetDataLayoutStr(self.raw()));
            ensure!(LLVMLinkModules2(self.raw(), other) == 0, "it clashes with the file's code");
        }
        Ok(())
    }
}

impl Function<'_> {
    /// LLVM adds a number to `name` if that is taken.
    pub fn make_local(self, name: &str) {
        assert!(self.is_defined());
        unsafe {
            LLVMSetLinkage(self.raw(), LLVMInternalLinkage);
            LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len());
        }
    }
}
