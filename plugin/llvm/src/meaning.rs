//! Views of IR in enough detail to tell what a loop computes and what it may touch.

use super::ir::{block, bytes};
use super::{Block, Function, Instruction, Module, Opcode, Type, Value};
use llvm_sys::LLVMAtomicOrdering;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use std::borrow::Cow;

pub use llvm_sys::{
    LLVMAtomicRMWBinOp as AtomicUpdate, LLVMIntPredicate as Predicate,
    LLVMRealPredicate as RealPredicate,
};

unsafe extern "C" {
    fn auspex_scalar_bits(value: LLVMValueRef) -> u32;
    fn auspex_is_float(value: LLVMValueRef) -> bool;
    fn auspex_is_atomic(instruction: LLVMValueRef) -> bool;
    fn auspex_may_reassociate(instruction: LLVMValueRef) -> bool;
    fn auspex_has_side_effects(instruction: LLVMValueRef) -> bool;
    fn auspex_touches_memory(instruction: LLVMValueRef) -> bool;
    fn auspex_is_atomic_or_volatile(instruction: LLVMValueRef) -> bool;
    fn auspex_is_always_readable(load: LLVMValueRef) -> bool;
    fn auspex_access_other_types(first: LLVMValueRef, second: LLVMValueRef) -> bool;
    fn auspex_is_own_object(pointer: LLVMValueRef) -> bool;
    fn auspex_keeps_signed_value(instruction: LLVMValueRef) -> bool;
    fn auspex_function_has_metadata(function: LLVMValueRef, name: *const u8, length: usize)
    -> bool;
}

impl<'ir> Module<'ir> {
    pub fn source_file(self) -> Cow<'ir, str> {
        let name = bytes(|length| unsafe { LLVMGetSourceFileName(self.raw(), length) });
        String::from_utf8_lossy(name)
    }
}

impl<'ir> Value<'ir> {
    pub fn as_f64(self) -> Option<f64> {
        self.is_float_constant().then(|| unsafe { LLVMConstRealGetDouble(self.raw(), &mut 0) })
    }

    /// An integer constant in a constant struct, such as libomp's `ident_t`.
    pub fn initial_field(self, index: usize) -> Option<i64> {
        self.as_symbol()?.0.operands().next()?.operands().nth(index)?.as_i64()
    }

    /// The width of a number, or of a vector's elements. Zero for any other type.
    pub fn scalar_bits(self) -> u32 {
        unsafe { auspex_scalar_bits(self.raw()) }
    }

    /// A floating-point number of any width, or a vector of them.
    pub fn is_float(self) -> bool {
        unsafe { auspex_is_float(self.raw()) }
    }

    /// A local variable, a fresh allocation or a `restrict` parameter.
    pub fn is_own_object(self) -> bool {
        unsafe { auspex_is_own_object(self.raw()) }
    }

    pub fn is_label(self) -> bool {
        self.is(LLVMIsABasicBlock)
    }
}

impl<'ir> Function<'ir> {
    pub fn module(self) -> Module<'ir> {
        unsafe { Module::from_raw(LLVMGetGlobalParent(self.raw())) }
    }

    pub fn entry(self) -> Block<'ir> {
        self.blocks().next().expect("the function is defined")
    }

    pub fn has_metadata(self, name: &str) -> bool {
        unsafe { auspex_function_has_metadata(self.raw(), name.as_ptr(), name.len()) }
    }

    pub fn display_name(self) -> Cow<'ir, str> {
        String::from_utf8_lossy(self.name())
    }
}

impl<'ir> Block<'ir> {
    pub fn phis(self) -> impl Iterator<Item = Instruction<'ir>> {
        self.instructions().take_while(|instruction| instruction.opcode() == Opcode::LLVMPHI)
    }
}

impl<'ir> Instruction<'ir> {
    /// Empty unless this calls a function directly.
    pub fn callee_name(self) -> &'ir [u8] {
        self.callee().map_or(&[], Function::name)
    }

    /// An intrinsic's name without `llvm.` and without what follows its first word.
    pub fn intrinsic_stem(self) -> Option<&'ir [u8]> {
        self.intrinsic()?.split(|&letter| letter == b'.').next()
    }

    /// A `phi`'s values, each with the block that it comes from.
    pub fn incoming(self) -> impl Iterator<Item = (Value<'ir>, Block<'ir>)> + use<'ir> {
        assert!(self.opcode() == Opcode::LLVMPHI);
        let source = move |index| block(unsafe { LLVMGetIncomingBlock(self.raw(), index) });
        self.operands().zip((0..).take(self.operands().len()).map(source))
    }

    pub fn predicate(self) -> Option<Predicate> {
        (self.opcode() == Opcode::LLVMICmp).then(|| unsafe { LLVMGetICmpPredicate(self.raw()) })
    }

    pub fn real_predicate(self) -> Option<RealPredicate> {
        (self.opcode() == Opcode::LLVMFCmp).then(|| unsafe { LLVMGetFCmpPredicate(self.raw()) })
    }

    /// The operation of an `atomicrmw` that is not volatile and orders no other access.
    pub fn relaxed_update(self) -> Option<AtomicUpdate> {
        let is_relaxed = self.opcode() == Opcode::LLVMAtomicRMW
            && unsafe { LLVMGetVolatile(self.raw()) } == 0
            && unsafe { LLVMGetOrdering(self.raw()) }
                == LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic;
        is_relaxed.then(|| unsafe { LLVMGetAtomicRMWBinOp(self.raw()) })
    }

    pub fn may_reassociate(self) -> bool {
        unsafe { auspex_may_reassociate(self.raw()) }
    }

    pub fn has_side_effects(self) -> bool {
        unsafe { auspex_has_side_effects(self.raw()) }
    }

    pub fn touches_memory(self) -> bool {
        unsafe { auspex_touches_memory(self.raw()) }
    }

    pub fn is_atomic(self) -> bool {
        unsafe { auspex_is_atomic(self.raw()) }
    }

    pub fn is_atomic_or_volatile(self) -> bool {
        unsafe { auspex_is_atomic_or_volatile(self.raw()) }
    }

    /// A load that cannot trap anywhere in its function.
    pub fn is_always_readable(self) -> bool {
        self.opcode() == Opcode::LLVMLoad && unsafe { auspex_is_always_readable(self.raw()) }
    }

    /// Whether the language's rules on types keep two loads or stores apart.
    pub fn accesses_other_type_than(self, other: Instruction<'ir>) -> bool {
        unsafe { auspex_access_other_types(self.raw(), other.raw()) }
    }

    /// Whether its flags rule out wrapping as a signed number, or make an `or` an addition.
    pub fn keeps_signed_value(self) -> bool {
        unsafe { auspex_keeps_signed_value(self.raw()) }
    }

    pub fn allocated_type(self) -> Option<Type<'ir>> {
        let is_alloca = self.opcode() == Opcode::LLVMAlloca;
        is_alloca.then(|| super::parts::typed(unsafe { LLVMGetAllocatedType(self.raw()) }))
    }
}
