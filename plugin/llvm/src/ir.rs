//! Read-only views of IR. Each borrows from one callback, so none outlives what it points to.
//!
//! Only C API functions that old LLVMs have too are used here: a missing one would stop the
//! library from loading, before it could say that the versions differ.

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMPointerSize};
use llvm_sys::{LLVMLinkage, LLVMTypeKind};
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_uint};
use std::iter::successors;
use std::marker::PhantomData;
use std::ops::Deref;

pub use llvm_sys::LLVMOpcode as Opcode;

unsafe extern "C" {
    fn auspex_emit_error(module: LLVMModuleRef, message: *const u8, length: usize);
    fn auspex_is_broken(module: LLVMModuleRef, function: LLVMValueRef) -> bool;
    fn auspex_structural_hash(module: LLVMModuleRef) -> u64;
    fn auspex_asm_text(asm: LLVMValueRef, length: *mut usize) -> *const c_char;
    fn auspex_asm_constraints(asm: LLVMValueRef, length: *mut usize) -> *const c_char;
    fn auspex_alloca_bytes(alloca: LLVMValueRef) -> u64;
    fn auspex_byval_bytes(call: LLVMValueRef, index: c_uint) -> u64;
    fn auspex_is_underaligned(access: LLVMValueRef) -> bool;
    fn auspex_may_throw(instruction: LLVMValueRef) -> bool;
    fn auspex_may_unwind(call: LLVMValueRef) -> bool;
    fn auspex_only_reads_memory(function: LLVMValueRef) -> bool;
    fn auspex_fold(instruction: LLVMValueRef, operands: *const LLVMValueRef) -> LLVMValueRef;
    fn auspex_switch_target(switch: LLVMValueRef, condition: LLVMValueRef) -> LLVMBasicBlockRef;
}

#[derive(Clone, Copy)]
pub struct Module<'ir>(LLVMModuleRef, PhantomData<&'ir ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value<'ir>(LLVMValueRef, PhantomData<&'ir ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function<'ir>(pub(super) Value<'ir>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction<'ir>(Value<'ir>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'ir>(LLVMBasicBlockRef, PhantomData<&'ir ()>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    Local,
    /// Emitted by each module that uses it; the linker keeps one copy.
    Shared,
    /// Never emitted: some other module should define it.
    AvailableExternally,
    Exported,
}

pub(super) fn present<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

pub(super) fn list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    successors(present(first), move |&item| present(unsafe { next(item) }))
}

pub(super) fn bytes<'ir>(read: impl FnOnce(&mut usize) -> *const c_char) -> &'ir [u8] {
    let mut length = 0;
    let start = read(&mut length);
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

/// The same, for the functions that give a length in 32 bits.
pub(super) fn narrow_bytes<'ir>(read: impl FnOnce(&mut c_uint) -> *const c_char) -> &'ir [u8] {
    let mut narrow = 0;
    let start = read(&mut narrow);
    bytes(|length| {
        *length = narrow as usize;
        start
    })
}

pub(super) fn value<'ir>(raw: LLVMValueRef) -> Value<'ir> {
    Value(raw, PhantomData)
}

pub(super) fn block<'ir>(raw: LLVMBasicBlockRef) -> Block<'ir> {
    Block(raw, PhantomData)
}

impl<'ir> Module<'ir> {
    pub(super) unsafe fn from_raw(raw: LLVMModuleRef) -> Self {
        Module(raw, PhantomData)
    }

    pub(super) fn raw(self) -> LLVMModuleRef {
        self.0
    }

    pub fn name(self) -> Cow<'ir, str> {
        String::from_utf8_lossy(bytes(|length| unsafe { LLVMGetModuleIdentifier(self.0, length) }))
    }

    pub fn triple(self) -> Cow<'ir, str> {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.0)) }.to_string_lossy()
    }

    pub fn pointer_bytes(self) -> u32 {
        unsafe { LLVMPointerSize(LLVMGetModuleDataLayout(self.0)) }
    }

    pub fn structural_hash(self) -> u64 {
        unsafe { auspex_structural_hash(self.0) }
    }

    pub fn functions(self) -> impl Iterator<Item = Function<'ir>> {
        list(unsafe { LLVMGetFirstFunction(self.0) }, LLVMGetNextFunction)
            .map(|raw| Function(value(raw)))
    }

    pub fn definitions(self) -> impl Iterator<Item = Function<'ir>> {
        self.functions().filter(|function| function.is_defined())
    }

    /// Runs LLVM's verifier on one function or on all, which prints what is wrong.
    pub fn is_broken(self, part: Option<Function>) -> bool {
        unsafe {
            auspex_is_broken(self.0, part.map_or(std::ptr::null_mut(), |function| function.raw()))
        }
    }

    pub(super) fn emit_error(self, message: &str) {
        unsafe { auspex_emit_error(self.0, message.as_ptr(), message.len()) }
    }
}

impl<'ir> Value<'ir> {
    pub(super) fn raw(self) -> LLVMValueRef {
        self.0
    }

    pub(super) fn is(self, class: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        !unsafe { class(self.0) }.is_null()
    }

    pub fn is_constant(self) -> bool {
        self.is(LLVMIsAConstant)
    }

    pub fn is_integer(self) -> bool {
        self.is(LLVMIsAConstantInt)
    }

    pub fn is_zero(self) -> bool {
        unsafe { LLVMIsNull(self.0) != 0 }
    }

    /// A function, a global variable, or an address computed from one.
    pub fn is_global_address(self) -> bool {
        self.is(LLVMIsAGlobalValue) || self.is(LLVMIsAConstantExpr)
    }

    pub fn is_mutable_global(self) -> bool {
        self.is(LLVMIsAGlobalVariable) && unsafe { LLVMIsGlobalConstant(self.0) } == 0
    }

    pub fn as_function(self) -> Option<Function<'ir>> {
        self.is(LLVMIsAFunction).then_some(Function(self))
    }

    pub fn as_instruction(self) -> Option<Instruction<'ir>> {
        self.is(LLVMIsAInstruction).then_some(Instruction(self))
    }

    pub fn as_opcode(self, opcode: Opcode) -> Option<Instruction<'ir>> {
        self.as_instruction().filter(|instruction| instruction.opcode() == opcode)
    }

    /// A variable on the stack.
    pub fn is_alloca(self) -> bool {
        self.is(LLVMIsAAllocaInst)
    }

    /// The function of which this is a parameter.
    pub fn parameter_of(self) -> Option<Function<'ir>> {
        self.is(LLVMIsAArgument).then(|| Function(value(unsafe { LLVMGetParamParent(self.0) })))
    }

    /// The text and the constraints of an inline assembly value.
    pub fn as_asm(self) -> Option<(&'ir [u8], &'ir [u8])> {
        let read = |part: unsafe extern "C" fn(_, _) -> _| {
            bytes(|length| unsafe { part(self.0, std::ptr::from_mut(length)) })
        };
        self.is(LLVMIsAInlineAsm).then(|| (read(auspex_asm_text), read(auspex_asm_constraints)))
    }

    pub(super) fn type_kind(self) -> LLVMTypeKind {
        self.type_of().kind()
    }

    pub fn is_void(self) -> bool {
        self.type_kind() == LLVMTypeKind::LLVMVoidTypeKind
    }

    pub fn is_pointer(self) -> bool {
        self.type_kind() == LLVMTypeKind::LLVMPointerTypeKind
    }

    /// Zero for any other type.
    pub fn integer_bits(self) -> u32 {
        let is_integer = self.type_kind() == LLVMTypeKind::LLVMIntegerTypeKind;
        if is_integer { unsafe { LLVMGetIntTypeWidth(LLVMTypeOf(self.0)) } } else { 0 }
    }

    pub fn as_i64(self) -> Option<i64> {
        let fits = self.is_integer() && (1..=64).contains(&self.integer_bits());
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    pub fn is_aggregate(self) -> bool {
        matches!(
            self.type_kind(),
            LLVMTypeKind::LLVMStructTypeKind | LLVMTypeKind::LLVMArrayTypeKind
        )
    }

    pub fn is_float_or_vector(self) -> bool {
        use LLVMTypeKind::*;
        matches!(
            self.type_kind(),
            LLVMFloatTypeKind
                | LLVMDoubleTypeKind
                | LLVMX86_FP80TypeKind
                | LLVMFP128TypeKind
                | LLVMVectorTypeKind
        )
    }

    /// One item per use. Plain constants have no list of uses.
    pub fn users(self) -> impl Iterator<Item = Value<'ir>> + use<'ir> {
        let tracked =
            !self.is_constant() || self.is(LLVMIsAGlobalValue) || self.operands().len() > 0;
        let first = if tracked { unsafe { LLVMGetFirstUse(self.0) } } else { std::ptr::null_mut() };
        list(first, LLVMGetNextUse).map(|used| value(unsafe { LLVMGetUser(used) }))
    }

    pub fn is_unused(self) -> bool {
        self.users().next().is_none()
    }

    pub fn only_user(self) -> Option<Instruction<'ir>> {
        let mut users = self.users();
        users.next().filter(|_| users.next().is_none())?.as_instruction()
    }

    pub fn operands(self) -> impl ExactSizeIterator<Item = Value<'ir>> + use<'ir> {
        let count = if self.is(LLVMIsAUser) { unsafe { LLVMGetNumOperands(self.0) } } else { 0 };
        (0..count as c_uint).map(move |index| value(unsafe { LLVMGetOperand(self.0, index) }))
    }

    /// The pointer that this one is computed from by offsets.
    pub fn base_pointer(self) -> Value<'ir> {
        let base = |pointer: &Value<'ir>| {
            let is_offset = pointer.as_opcode(Opcode::LLVMGetElementPtr).is_some()
                || pointer.is(LLVMIsAConstantExpr);
            pointer.operands().next().filter(|_| is_offset)
        };
        // Unreachable code may hold an offset of itself.
        successors(Some(self), base).take(16).last().unwrap_or(self)
    }
}

impl<'ir> Deref for Function<'ir> {
    type Target = Value<'ir>;

    fn deref(&self) -> &Value<'ir> {
        &self.0
    }
}

impl<'ir> Function<'ir> {
    pub fn name(self) -> &'ir [u8] {
        self.symbol().name()
    }

    pub fn is_defined(self) -> bool {
        unsafe { LLVMIsDeclaration(self.raw()) == 0 }
    }

    pub fn linkage(self) -> Linkage {
        use LLVMLinkage::*;
        match unsafe { LLVMGetLinkage(self.raw()) } {
            LLVMInternalLinkage | LLVMPrivateLinkage => Linkage::Local,
            LLVMLinkOnceODRLinkage | LLVMLinkOnceAnyLinkage => Linkage::Shared,
            LLVMAvailableExternallyLinkage => Linkage::AvailableExternally,
            _ => Linkage::Exported,
        }
    }

    /// Whether the compiler drops this function once nothing uses it.
    pub fn is_deletable(self) -> bool {
        self.linkage() != Linkage::Exported
    }

    pub fn section(self) -> &'ir [u8] {
        let start = unsafe { LLVMGetSection(self.raw()) };
        if start.is_null() { &[] } else { unsafe { CStr::from_ptr(start) }.to_bytes() }
    }

    pub fn only_reads_memory(self) -> bool {
        unsafe { auspex_only_reads_memory(self.raw()) }
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'ir>> + use<'ir> {
        list(unsafe { LLVMGetFirstParam(self.raw()) }, LLVMGetNextParam).map(value)
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'ir>> + use<'ir> {
        list(unsafe { LLVMGetFirstBasicBlock(self.raw()) }, LLVMGetNextBasicBlock).map(block)
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction<'ir>> + use<'ir> {
        self.blocks().flat_map(Block::instructions)
    }

    /// One item for each direct call.
    pub fn callees(self) -> impl Iterator<Item = Function<'ir>> + use<'ir> {
        self.instructions().filter_map(Instruction::callee)
    }

    /// The instructions that call it or pass it on.
    pub fn references(self) -> impl Iterator<Item = Instruction<'ir>> + use<'ir> {
        self.users().filter_map(Value::as_instruction)
    }
}

impl<'ir> Block<'ir> {
    pub(super) fn raw(self) -> LLVMBasicBlockRef {
        self.0
    }

    pub fn function(self) -> Function<'ir> {
        Function(value(unsafe { LLVMGetBasicBlockParent(self.0) }))
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction<'ir>> {
        list(unsafe { LLVMGetFirstInstruction(self.0) }, LLVMGetNextInstruction)
            .map(|raw| Instruction(value(raw)))
    }

    pub fn terminator(self) -> Instruction<'ir> {
        Instruction(value(unsafe { LLVMGetLastInstruction(self.0) }))
    }

    pub fn successors(self) -> impl ExactSizeIterator<Item = Block<'ir>> {
        let terminator = self.terminator().raw();
        (0..unsafe { LLVMGetNumSuccessors(terminator) })
            .map(move |index| block(unsafe { LLVMGetSuccessor(terminator, index) }))
    }

    pub fn predecessors(self) -> impl Iterator<Item = Block<'ir>> {
        self.label().users().filter_map(Value::as_instruction).map(Instruction::block)
    }
}

impl<'ir> Deref for Instruction<'ir> {
    type Target = Value<'ir>;

    fn deref(&self) -> &Value<'ir> {
        &self.0
    }
}

impl<'ir> Instruction<'ir> {
    pub(super) unsafe fn from_raw(raw: LLVMValueRef) -> Self {
        Instruction(value(raw))
    }

    pub fn opcode(self) -> Opcode {
        unsafe { LLVMGetInstructionOpcode(self.raw()) }
    }

    pub fn block(self) -> Block<'ir> {
        block(unsafe { LLVMGetInstructionParent(self.raw()) })
    }

    pub fn function(self) -> Function<'ir> {
        self.block().function()
    }

    /// The instructions after this one in its block.
    pub fn following(self) -> impl Iterator<Item = Instruction<'ir>> + use<'ir> {
        list(self.raw(), LLVMGetNextInstruction).skip(1).map(|raw| Instruction(value(raw)))
    }

    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Opcode::LLVMCall | Opcode::LLVMInvoke | Opcode::LLVMCallBr)
    }

    /// What a call calls: a function, inline assembly or any pointer.
    pub fn called(self) -> Option<Value<'ir>> {
        self.is_call().then(|| value(unsafe { LLVMGetCalledValue(self.raw()) }))
    }

    pub fn callee(self) -> Option<Function<'ir>> {
        self.called()?.as_function()
    }

    /// The name of the intrinsic that this calls, without `llvm.`.
    pub fn intrinsic(self) -> Option<&'ir [u8]> {
        self.callee()?.name().strip_prefix(b"llvm.")
    }

    pub fn arguments(self) -> impl ExactSizeIterator<Item = Value<'ir>> + use<'ir> {
        let count = if self.is_call() { unsafe { LLVMGetNumArgOperands(self.raw()) } } else { 0 };
        self.operands().take(count as usize)
    }

    /// The bytes that a call copies to the stack for arguments passed by value.
    pub fn byval_bytes(self) -> u64 {
        (0..self.arguments().len() as c_uint)
            .map(|index| unsafe { auspex_byval_bytes(self.raw(), index) })
            .sum()
    }

    pub fn alloca_bytes(self) -> u64 {
        if self.opcode() == Opcode::LLVMAlloca {
            unsafe { auspex_alloca_bytes(self.raw()) }
        } else {
            0
        }
    }

    pub fn may_throw(self) -> bool {
        unsafe { auspex_may_throw(self.raw()) }
    }

    /// Whether an exception may come out of what this calls, even if it is caught here.
    pub fn may_unwind(self) -> bool {
        self.is_call() && unsafe { auspex_may_unwind(self.raw()) }
    }

    /// The address that a load or a store accesses.
    pub fn accessed_pointer(self) -> Option<Value<'ir>> {
        match self.opcode() {
            Opcode::LLVMLoad => self.operands().next(),
            Opcode::LLVMStore => self.operands().nth(1),
            _ => None,
        }
    }

    /// The address that a load, a store or an `atomicrmw` accesses, and the bytes that it moves.
    pub fn access(self) -> Option<(Value<'ir>, u64)> {
        let (pointer, moved) = match self.opcode() {
            Opcode::LLVMLoad => (self.operand(0), *self),
            Opcode::LLVMStore => (self.operand(1), self.operand(0)),
            Opcode::LLVMAtomicRMW => (self.operand(0), self.operand(1)),
            _ => return None,
        };
        Some((pointer, self.function().module().bytes_of(moved.type_of())))
    }

    pub fn is_unaligned_access(self) -> bool {
        self.accessed_pointer().is_some() && unsafe { auspex_is_underaligned(self.raw()) }
    }

    /// The value that a conditional branch or a switch tests.
    pub fn condition(self) -> Option<Value<'ir>> {
        let tests = match self.opcode() {
            Opcode::LLVMBr => self.operands().len() > 1,
            opcode => opcode == Opcode::LLVMSwitch,
        };
        self.operands().next().filter(|_| tests)
    }

    /// Where a conditional branch or a switch goes when its condition is the constant `condition`.
    pub fn target_for(self, condition: Value<'ir>) -> Option<Block<'ir>> {
        self.condition().filter(|_| condition.is_integer())?;
        match self.opcode() {
            Opcode::LLVMSwitch => {
                Some(block(unsafe { auspex_switch_target(self.raw(), condition.0) }))
            }
            _ => self.block().successors().nth(condition.is_zero().into()),
        }
    }

    /// The constant that this computes if `constant` knows each of its operands.
    pub fn fold(self, constant: impl Fn(Value<'ir>) -> Option<Value<'ir>>) -> Option<Value<'ir>> {
        use Opcode::*;
        if self.is_void()
            || self.is_call()
            || matches!(self.opcode(), LLVMPHI | LLVMAlloca | LLVMLandingPad)
        {
            return None;
        }
        let known = |operand| constant(operand).filter(|known| known.is_constant());
        let operands: Vec<Value> = self.operands().map(known).collect::<Option<_>>()?;
        present(unsafe { auspex_fold(self.raw(), operands.as_ptr().cast()) }).map(value)
    }
}
