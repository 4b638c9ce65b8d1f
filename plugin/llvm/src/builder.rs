//! Writes new code. Operations on constants fold, and add no instruction.

use super::ir::{block, present, value};
use super::parts::typed;
use super::{Block, Function, Instruction, Module, Opcode, Predicate, RealPredicate, Type, Value};
use llvm_sys::comdat::{LLVMGetComdat, LLVMSetComdat};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeIndex};
use std::ffi::{CString, c_char, c_uint};

unsafe extern "C" {
    fn auspex_inline_call(call: LLVMValueRef) -> bool;
    fn auspex_duplicate_function(function: LLVMValueRef) -> LLVMValueRef;
    fn auspex_link_flag(module: LLVMModuleRef) -> LLVMValueRef;
    fn auspex_split_block(first: LLVMValueRef) -> LLVMBasicBlockRef;
}

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder<'ir> {
    raw: LLVMBuilderRef,
    context: LLVMContextRef,
    function: Function<'ir>,
}

fn attribute(context: LLVMContextRef, name: &str) -> LLVMAttributeRef {
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    unsafe { LLVMCreateEnumAttribute(context, kind, 0) }
}

impl Instruction<'_> {
    /// Erases this call if it succeeds.
    pub fn inline(self) -> bool {
        assert!(self.callee().is_some_and(Function::is_defined));
        unsafe { auspex_inline_call(self.raw()) }
    }
}

impl<'ir> Block<'ir> {
    /// Where it went on to `old`, it now goes to `new`. Neither may have a `phi`.
    pub fn redirect(self, old: Block<'ir>, new: Block<'ir>) {
        assert!(old.phis().chain(new.phis()).next().is_none());
        for (place, _) in (0..).zip(Vec::from_iter(self.successors())).filter(|it| it.1 == old) {
            unsafe { LLVMSetSuccessor(self.terminator().raw(), place, new.raw()) }
        }
    }
}

impl<'ir> Function<'ir> {
    /// A local function with the same code and attributes.
    pub fn duplicate(self) -> Function<'ir> {
        assert!(self.is_defined());
        value(unsafe { auspex_duplicate_function(self.raw()) }).as_function().expect("it is one")
    }

    fn context(self) -> LLVMContextRef {
        unsafe { LLVMGetModuleContext(self.module().raw()) }
    }

    fn add_attribute_at(self, place: LLVMAttributeIndex, name: &str) {
        unsafe { LLVMAddAttributeAtIndex(self.raw(), place, attribute(self.context(), name)) }
    }

    pub fn forbid_inlining(self) {
        self.remove_attribute("alwaysinline");
        self.add_attribute_at(LLVMAttributeFunctionIndex, "noinline");
    }

    pub fn set_noalias(self, parameter: usize) {
        self.add_attribute_at(parameter as c_uint + 1, "noalias");
    }

    /// Adds a string attribute without a value.
    pub fn mark(self, name: &str) {
        let (start, length) = (name.as_ptr().cast(), name.len() as c_uint);
        unsafe {
            let mark = LLVMCreateStringAttribute(self.context(), start, length, UNNAMED, 0);
            LLVMAddAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, mark);
        }
    }

    pub fn join_comdat_of(self, other: Function<'ir>) {
        unsafe { LLVMSetComdat(self.raw(), LLVMGetComdat(other.raw())) }
    }
}

impl<'ir> Builder<'ir> {
    fn new(function: Function<'ir>) -> Self {
        let context = function.context();
        Builder { raw: unsafe { LLVMCreateBuilderInContext(context) }, context, function }
    }

    /// All that it writes gets the source line of `next`.
    pub fn before(next: Instruction<'ir>) -> Self {
        let builder = Builder::new(next.function());
        unsafe { LLVMPositionBuilderBefore(builder.raw, next.raw()) };
        builder
    }

    /// Gives a function without a body its first block.
    pub fn starting(function: Function<'ir>) -> Self {
        let builder = Builder::new(function);
        builder.enter(builder.new_block());
        builder
    }

    /// Moves `next` and what follows it to a new block, which it returns. The builder goes on at
    /// the end of the old block, which needs a new terminator.
    pub fn splitting(next: Instruction<'ir>) -> (Self, Block<'ir>) {
        let (builder, head) = (Builder::before(next), next.block());
        let tail = block(unsafe { auspex_split_block(next.raw()) });
        builder.enter(head);
        (builder, tail)
    }

    pub fn module(&self) -> Module<'ir> {
        self.function.module()
    }

    pub fn new_block(&self) -> Block<'ir> {
        block(unsafe { LLVMAppendBasicBlockInContext(self.context, self.function.raw(), UNNAMED) })
    }

    pub fn enter(&self, unfinished: Block<'ir>) {
        unsafe { LLVMPositionBuilderAtEnd(self.raw, unfinished.raw()) }
    }

    pub fn jump(&self, to: Block<'ir>) {
        unsafe { LLVMBuildBr(self.raw, to.raw()) };
    }

    pub fn branch(&self, condition: Value<'ir>, then: Block<'ir>, otherwise: Block<'ir>) {
        unsafe { LLVMBuildCondBr(self.raw, condition.raw(), then.raw(), otherwise.raw()) };
    }

    /// Runs what `write` writes only if `condition` holds.
    pub fn when(&self, condition: Value<'ir>, write: impl FnOnce()) {
        if condition.is_integer() {
            if !condition.is_zero() {
                write();
            }
            return;
        }
        let (then, after) = (self.new_block(), self.new_block());
        self.branch(condition, then, after);
        self.enter(then);
        write();
        self.jump(after);
        self.enter(after);
    }

    pub fn finish_function(&self) {
        unsafe { LLVMBuildRetVoid(self.raw) };
    }

    pub fn integer_type(&self, bits: u32) -> Type<'ir> {
        typed(unsafe { LLVMIntTypeInContext(self.context, bits) })
    }

    pub fn pointer_type(&self) -> Type<'ir> {
        typed(unsafe { LLVMPointerType(self.integer_type(8).0, 0) })
    }

    pub fn integer(&self, bits: u32, number: i64) -> Value<'ir> {
        let truncated = number as u64 & (u64::MAX >> (64 - bits));
        value(unsafe { LLVMConstInt(self.integer_type(bits).0, truncated, 0) })
    }

    pub fn real(&self, number: f64) -> Value<'ir> {
        value(unsafe { LLVMConstReal(LLVMDoubleTypeInContext(self.context), number) })
    }

    pub fn zero(&self, of: Type<'ir>) -> Value<'ir> {
        value(unsafe { LLVMConstNull(of.0) })
    }

    pub fn poison(&self, of: Type<'ir>) -> Value<'ir> {
        value(unsafe { LLVMGetPoison(of.0) })
    }

    pub fn text(&self, text: &str) -> Value<'ir> {
        let text = CString::new(text.replace('\0', "")).expect("no zero byte is left");
        value(unsafe { LLVMBuildGlobalString(self.raw, text.as_ptr(), UNNAMED) })
    }

    /// Always false, which the optimiser finds out only at the link.
    pub fn false_at_link(&self) -> Value<'ir> {
        let flag = value(unsafe { auspex_link_flag(self.module().raw()) });
        self.compare(
            Predicate::LLVMIntNE,
            self.load(self.integer_type(8), flag),
            self.integer(8, 0),
        )
    }

    /// Wraps on overflow.
    pub fn binary(&self, opcode: Opcode, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        assert!(left.type_of() == right.type_of());
        value(unsafe { LLVMBuildBinOp(self.raw, opcode, left.raw(), right.raw(), UNNAMED) })
    }

    pub fn compare(&self, test: Predicate, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        assert!(left.type_of() == right.type_of());
        value(unsafe { LLVMBuildICmp(self.raw, test, left.raw(), right.raw(), UNNAMED) })
    }

    pub fn is_below(&self, left: Value<'ir>, right: f64) -> Value<'ir> {
        self.is_less(left, self.real(right))
    }

    /// Like the next two, of `double`s.
    pub fn is_less(&self, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        let test = RealPredicate::LLVMRealOLT;
        value(unsafe { LLVMBuildFCmp(self.raw, test, left.raw(), right.raw(), UNNAMED) })
    }

    pub fn lesser(&self, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        self.select(self.is_less(left, right), left, right)
    }

    pub fn greater(&self, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        self.select(self.is_less(left, right), right, left)
    }

    /// Of two conditions. A constant on either side folds.
    pub fn both(&self, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        let (left, right) = if right.is_integer() { (right, left) } else { (left, right) };
        self.select(left, right, self.integer(1, 0))
    }

    pub fn either(&self, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        let (left, right) = if right.is_integer() { (right, left) } else { (left, right) };
        self.select(left, self.integer(1, 1), right)
    }

    pub fn select(&self, condition: Value<'ir>, then: Value<'ir>, other: Value<'ir>) -> Value<'ir> {
        assert!(then.type_of() == other.type_of());
        if condition.is_integer() {
            return if condition.is_zero() { other } else { then };
        }
        let (condition, then, other) = (condition.raw(), then.raw(), other.raw());
        value(unsafe { LLVMBuildSelect(self.raw, condition, then, other, UNNAMED) })
    }

    /// `left` if it passes `test` against `right`, else `right`: a minimum or a maximum.
    pub fn pick(&self, test: Predicate, left: Value<'ir>, right: Value<'ir>) -> Value<'ir> {
        self.select(self.compare(test, left, right), left, right)
    }

    /// An integer or a pointer as an integer of `bits`.
    pub fn resize(&self, number: Value<'ir>, bits: u32, signed: bool) -> Value<'ir> {
        let (from, to) = (number.raw(), self.integer_type(bits).0);
        value(if number.is_pointer() {
            unsafe { LLVMBuildPtrToInt(self.raw, from, to, UNNAMED) }
        } else {
            unsafe { LLVMBuildIntCast2(self.raw, from, to, signed.into(), UNNAMED) }
        })
    }

    pub fn to_real(&self, signed: Value<'ir>) -> Value<'ir> {
        let double = self.real(0.0).type_of().0;
        value(unsafe { LLVMBuildSIToFP(self.raw, signed.raw(), double, UNNAMED) })
    }

    /// Turns poison into some fixed value.
    pub fn freeze(&self, doubtful: Value<'ir>) -> Value<'ir> {
        if doubtful.is_integer() {
            return doubtful;
        }
        value(unsafe { LLVMBuildFreeze(self.raw, doubtful.raw(), UNNAMED) })
    }

    pub fn offset(&self, base: Value<'ir>, bytes: Value<'ir>) -> Value<'ir> {
        let (byte, mut index) = (self.integer_type(8).0, bytes.raw());
        value(unsafe { LLVMBuildGEP2(self.raw, byte, base.raw(), &mut index, 1, UNNAMED) })
    }

    /// A variable in the function's frame, set here to `initial`.
    pub fn slot(&self, initial: Value<'ir>) -> Value<'ir> {
        let (entry, first) = (Builder::new(self.function), self.function.entry());
        let next = first.instructions().next().map_or(std::ptr::null_mut(), |next| next.raw());
        let slot = value(unsafe {
            LLVMPositionBuilder(entry.raw, first.raw(), next);
            LLVMBuildAlloca(entry.raw, initial.type_of().0, UNNAMED)
        });
        self.store(initial, slot);
        slot
    }

    pub fn load(&self, of: Type<'ir>, pointer: Value<'ir>) -> Value<'ir> {
        value(unsafe { LLVMBuildLoad2(self.raw, of.0, pointer.raw(), UNNAMED) })
    }

    /// A load of memory that may be unaligned or not yet written.
    pub fn peek(&self, of: Type<'ir>, pointer: Value<'ir>) -> Value<'ir> {
        let load = self.load(of, pointer);
        unsafe { LLVMSetAlignment(load.raw(), 1) };
        self.freeze(load)
    }

    pub fn store(&self, stored: Value<'ir>, pointer: Value<'ir>) {
        unsafe { LLVMBuildStore(self.raw, stored.raw(), pointer.raw()) };
    }

    pub fn copy(&self, original: Instruction<'ir>) -> Instruction<'ir> {
        unsafe {
            let copy = LLVMInstructionClone(original.raw());
            LLVMInsertIntoBuilder(self.raw, copy);
            Instruction::from_raw(copy)
        }
    }

    pub fn call(&self, callee: Function<'ir>, arguments: &[Value<'ir>]) -> Value<'ir> {
        let call = self.call_as(callee.symbol().value_type().0, callee.raw(), arguments);
        unsafe { LLVMSetInstructionCallConv(call.raw(), callee.convention()) };
        call
    }

    /// Calls a C function that does not throw, and declares it if need be.
    pub fn call_library(
        &self,
        name: &str,
        result: Option<Type<'ir>>,
        arguments: &[Value<'ir>],
    ) -> Value<'ir> {
        let name = CString::new(name).expect("a function's name has no zero byte");
        let mut types: Vec<LLVMTypeRef> = arguments.iter().map(|each| each.type_of().0).collect();
        let module = self.module().raw();
        unsafe {
            let result = result.map_or(LLVMVoidTypeInContext(self.context), |result| result.0);
            let of = LLVMFunctionType(result, types.as_mut_ptr(), types.len() as c_uint, 0);
            let callee = present(LLVMGetNamedFunction(module, name.as_ptr()))
                .unwrap_or_else(|| LLVMAddFunction(module, name.as_ptr(), of));
            let call = self.call_as(of, callee, arguments);
            let add = |place, name| {
                LLVMAddCallSiteAttribute(call.raw(), place, attribute(self.context, name))
            };
            add(LLVMAttributeFunctionIndex, "nounwind");
            // Some 64-bit ABIs want an `int` extended, and the others do not mind.
            for (place, _) in (1..).zip(arguments).filter(|(_, each)| each.integer_bits() == 32) {
                add(place, "signext");
            }
            call
        }
    }

    fn call_as(&self, of: LLVMTypeRef, to: LLVMValueRef, arguments: &[Value<'ir>]) -> Value<'ir> {
        let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as c_uint);
        value(unsafe { LLVMBuildCall2(self.raw, of, to, start, count, UNNAMED) })
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
