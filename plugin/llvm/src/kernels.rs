//! The queries and edits of IR that `device` needs.

use super::ir::value;
use super::{Function, Value};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;
use llvm_sys::{LLVMCallConv, LLVMTypeKind};
use std::ffi::c_uint;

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
