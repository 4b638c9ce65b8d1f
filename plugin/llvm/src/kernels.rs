//! The queries and edits of IR that `device` needs.

use super::ir::{bytes, value};
use super::{Function, Module, Symbol, Value};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;
use llvm_sys::{LLVMCallConv, LLVMLinkage, LLVMTypeKind, LLVMVisibility};
use std::ffi::{CString, c_uint};

impl Module<'_> {
    /// A byte that nothing uses, but whose name the object or the bitcode keeps.
    pub fn add_marker(self, name: &str) {
        let name = CString::new(name).expect("a symbol's name has no zero byte");
        unsafe {
            let byte = LLVMInt8TypeInContext(LLVMGetModuleContext(self.raw()));
            let marker = LLVMAddGlobal(self.raw(), byte, name.as_ptr());
            LLVMSetInitializer(marker, LLVMConstNull(byte));
            LLVMSetGlobalConstant(marker, 1);
            LLVMSetLinkage(marker, LLVMLinkage::LLVMWeakAnyLinkage);
            LLVMSetVisibility(marker, LLVMVisibility::LLVMHiddenVisibility);
        }
    }
}

impl<'ir> Symbol<'ir> {
    /// What a variable holds at first, if that is an array of bytes.
    pub fn bytes(self) -> Option<&'ir [u8]> {
        let array = self.0.operands().next().filter(|it| it.is(LLVMIsAConstantDataArray))?;
        let has_bytes = unsafe { LLVMIsConstantString(array.raw()) } != 0;
        has_bytes.then(|| bytes(|length| unsafe { LLVMGetAsString(array.raw(), length) }))
    }
}

impl Function<'_> {
    pub fn has_kernel_convention(self) -> bool {
        use LLVMCallConv::*;
        [LLVMSPIRKERNELCallConv, LLVMAMDGPUKERNELCallConv, LLVMPTXKernelCallConv]
            .iter()
            .any(|&known| known as c_uint == self.convention())
    }

    /// The integers in the metadata of this kind, if it has any.
    pub fn metadata_numbers(self, name: &str) -> Option<Vec<i64>> {
        unsafe {
            let context = LLVMGetModuleContext(self.module().raw());
            let kind =
                LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as c_uint);
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(self.raw(), &mut count);
            let node = (0..count as c_uint)
                .find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind)
                .map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
            LLVMDisposeValueMetadataEntries(entries);
            let node = LLVMMetadataAsValue(context, node?);
            let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            operands.retain(|operand| !operand.is_null());
            Some(operands.into_iter().filter_map(|operand| value(operand).as_i64()).collect())
        }
    }
}

impl Value<'_> {
    /// The type of its elements and their number. A scalar is one element.
    fn elements(self) -> (LLVMTypeRef, u32) {
        let whole = self.type_of().0;
        unsafe {
            match LLVMGetTypeKind(whole) {
                LLVMTypeKind::LLVMVectorTypeKind => {
                    (LLVMGetElementType(whole), LLVMGetVectorSize(whole))
                }
                _ => (whole, 1),
            }
        }
    }

    /// Whether it is a vector whose length depends on the CPU.
    pub fn is_scalable(self) -> bool {
        self.type_kind() == LLVMTypeKind::LLVMScalableVectorTypeKind
    }

    pub fn lanes(self) -> u32 {
        self.elements().1
    }

    /// The width of a real, or of the reals in a vector. Zero for any other type.
    pub fn real_bits(self) -> u32 {
        use LLVMTypeKind::*;
        match unsafe { LLVMGetTypeKind(self.elements().0) } {
            LLVMHalfTypeKind | LLVMBFloatTypeKind => 16,
            LLVMFloatTypeKind => 32,
            LLVMDoubleTypeKind => 64,
            LLVMX86_FP80TypeKind | LLVMFP128TypeKind | LLVMPPC_FP128TypeKind => 128,
            _ => 0,
        }
    }
}
