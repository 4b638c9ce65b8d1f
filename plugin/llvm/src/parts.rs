//! Views of IR in enough detail to tell whether two pieces of code do the same.

use super::ir::{bytes, value};
use super::{Block, Function, Instruction, Module, Opcode, Symbol, Value};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout};
use llvm_sys::{LLVMAtomicOrdering, LLVMTypeKind};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::marker::PhantomData;

type PartSink = unsafe extern "C" fn(*mut c_void, c_int, u64, *mut c_void);
type TermSink = unsafe extern "C" fn(*mut c_void, LLVMValueRef, i64);

unsafe extern "C" {
    fn auspex_instruction_parts(instruction: LLVMValueRef, state: *mut c_void, sink: PartSink);
    fn auspex_instruction_has_extras(instruction: LLVMValueRef) -> bool;
    fn auspex_may_be_fused(instruction: LLVMValueRef) -> bool;
    fn auspex_type_without_names(of: LLVMTypeRef) -> LLVMTypeRef;
    fn auspex_offset_terms(
        module: LLVMModuleRef,
        offset: LLVMValueRef,
        fixed: &mut i64,
        in_bounds: &mut bool,
        state: *mut c_void,
        sink: TermSink,
    ) -> bool;
    fn auspex_has_module_flag(module: LLVMModuleRef, name: *const u8, length: usize) -> bool;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type<'ir>(pub(super) LLVMTypeRef, PhantomData<&'ir ()>);

/// Something that an instruction holds besides its operands and attributes.
pub enum Part<'ir> {
    Number(u64),
    Type(Type<'ir>),
    /// A type of which only the layout matters.
    Layout(Type<'ir>),
    Value(Value<'ir>),
}

/// A pointer plus `fixed` bytes plus each index times its stride.
pub struct Offset<'ir> {
    pub base: Value<'ir>,
    pub fixed: i64,
    pub terms: Vec<(Value<'ir>, i64)>,
    pub in_bounds: bool,
}

pub(super) fn typed<'ir>(raw: LLVMTypeRef) -> Type<'ir> {
    Type(raw, PhantomData)
}

fn owned_text(text: *mut c_char) -> Vec<u8> {
    let copy = unsafe { CStr::from_ptr(text) }.to_bytes().to_vec();
    unsafe { LLVMDisposeMessage(text) };
    copy
}

impl<'ir> Type<'ir> {
    pub(super) fn kind(self) -> LLVMTypeKind {
        unsafe { LLVMGetTypeKind(self.0) }
    }

    pub fn is_float_or_double(self) -> bool {
        matches!(self.kind(), LLVMTypeKind::LLVMFloatTypeKind | LLVMTypeKind::LLVMDoubleTypeKind)
    }

    pub fn is_plain_pointer(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMPointerTypeKind
            && unsafe { LLVMGetPointerAddressSpace(self.0) } == 0
    }

    /// The same layout, with the names of structs left out.
    pub fn without_names(self) -> Type<'ir> {
        typed(unsafe { auspex_type_without_names(self.0) })
    }

    pub fn text(self) -> Vec<u8> {
        owned_text(unsafe { LLVMPrintTypeToString(self.without_names().0) })
    }
}

impl<'ir> Module<'ir> {
    /// Whether the flag is there and not zero.
    pub fn has_flag(self, name: &str) -> bool {
        unsafe { auspex_has_module_flag(self.raw(), name.as_ptr(), name.len()) }
    }

    /// The assembly outside its functions.
    pub fn assembly_text(self) -> &'ir [u8] {
        bytes(|length| unsafe { LLVMGetModuleInlineAsm(self.raw(), length) })
    }

    pub fn bytes_of(self, sized: Type<'ir>) -> u64 {
        unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw()), sized.0) }
    }

    /// A constant as wide as a pointer.
    pub fn index(self, number: i64) -> Value<'ir> {
        let bits = 8 * self.pointer_bytes();
        let of = unsafe { LLVMIntTypeInContext(LLVMGetModuleContext(self.raw()), bits) };
        value(unsafe { LLVMConstInt(of, number as u64 & (u64::MAX >> (64 - bits)), 0) })
    }

    /// Reads a `getelementptr` instruction or constant.
    pub fn offset(self, pointer: Value<'ir>) -> Option<Offset<'ir>> {
        unsafe extern "C" fn collect(state: *mut c_void, index: LLVMValueRef, stride: i64) {
            unsafe { &mut *state.cast::<Vec<(Value, i64)>>() }.push((value(index), stride));
        }
        let (mut fixed, mut in_bounds, mut terms) = (0, false, Vec::new());
        let state = (&raw mut terms).cast();
        let is_offset = unsafe {
            auspex_offset_terms(
                self.raw(),
                pointer.raw(),
                &mut fixed,
                &mut in_bounds,
                state,
                collect,
            )
        };
        is_offset.then(|| Offset { base: pointer.operand(0), fixed, terms, in_bounds })
    }
}

impl<'ir> Value<'ir> {
    pub fn type_of(self) -> Type<'ir> {
        typed(unsafe { LLVMTypeOf(self.raw()) })
    }

    pub fn operand(self, index: usize) -> Value<'ir> {
        assert!(index < self.operands().len());
        value(unsafe { LLVMGetOperand(self.raw(), index as u32) })
    }

    pub fn as_symbol(self) -> Option<Symbol<'ir>> {
        self.is(LLVMIsAGlobalValue).then_some(Symbol(self))
    }

    /// `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        self.is(LLVMIsAUndefValue)
    }

    pub fn is_poison(self) -> bool {
        self.is(LLVMIsAPoisonValue)
    }

    pub fn is_float_constant(self) -> bool {
        self.is(LLVMIsAConstantFP)
    }

    /// The integer of a constant such as `(char *)0x4000`.
    pub fn as_absolute_address(self) -> Option<Value<'ir>> {
        let is_cast = self.is(LLVMIsAConstantExpr)
            && unsafe { LLVMGetConstOpcode(self.raw()) } == Opcode::LLVMIntToPtr;
        is_cast.then(|| self.operand(0)).filter(|number| number.is_integer())
    }

    /// An array, a struct or a vector whose elements are its operands.
    pub fn is_constant_list(self) -> bool {
        [LLVMIsAConstantArray, LLVMIsAConstantStruct, LLVMIsAConstantVector]
            .into_iter()
            .any(|class| self.is(class))
    }

    /// The text of a variable that holds a C string, without its zero.
    pub fn as_c_string(self) -> Option<&'ir [u8]> {
        let text = self.as_symbol()?.0.operands().next()?;
        let is_text =
            text.is(LLVMIsAConstantDataArray) && unsafe { LLVMIsConstantString(text.raw()) } != 0;
        is_text
            .then(|| bytes(|length| unsafe { LLVMGetAsString(text.raw(), length) }))?
            .strip_suffix(b"\0")
    }

    /// The text of a number, or of an array or a vector of numbers.
    pub fn number_text(self) -> Option<Vec<u8>> {
        let is_numeric =
            self.is_integer() || self.is_float_constant() || self.is(LLVMIsAConstantDataSequential);
        is_numeric.then(|| owned_text(unsafe { LLVMPrintValueToString(self.raw()) }))
    }
}

impl<'ir> Function<'ir> {
    pub fn symbol(self) -> Symbol<'ir> {
        Symbol(*self)
    }

    pub fn convention(self) -> u32 {
        unsafe { LLVMGetFunctionCallConv(self.raw()) }
    }

    pub fn is_variadic(self) -> bool {
        unsafe { LLVMIsFunctionVarArg(self.symbol().value_type().0) != 0 }
    }

    pub fn result_type(self) -> Type<'ir> {
        typed(unsafe { LLVMGetReturnType(self.symbol().value_type().0) })
    }

    pub fn personality(self) -> Option<Value<'ir>> {
        let has_one = unsafe { LLVMHasPersonalityFn(self.raw()) } != 0;
        has_one.then(|| value(unsafe { LLVMGetPersonalityFn(self.raw()) }))
    }
}

impl<'ir> Block<'ir> {
    /// The block as an operand.
    pub fn label(self) -> Value<'ir> {
        value(unsafe { LLVMBasicBlockAsValue(self.raw()) })
    }
}

impl<'ir> Instruction<'ir> {
    /// Visits its opcode, flags, type and all else but operands, attributes and `tail`.
    pub fn parts<Visit: FnMut(Part<'ir>)>(self, mut visit: Visit) {
        unsafe extern "C" fn sink<'ir, Visit: FnMut(Part<'ir>)>(
            state: *mut c_void,
            kind: c_int,
            number: u64,
            pointer: *mut c_void,
        ) {
            let visit = unsafe { &mut *state.cast::<Visit>() };
            visit(match kind {
                0 => Part::Number(number),
                1 => Part::Type(typed(pointer.cast())),
                2 => Part::Layout(typed(pointer.cast())),
                _ => Part::Value(value(pointer.cast())),
            });
        }
        unsafe { auspex_instruction_parts(self.raw(), (&raw mut visit).cast(), sink::<Visit>) }
    }

    /// Whether it has operand bundles, `musttail`, a sanitizer's metadata or the like.
    pub fn has_extras(self) -> bool {
        unsafe { auspex_instruction_has_extras(self.raw()) }
    }

    /// Whether fast math lets the back end combine it with its neighbours, and round otherwise.
    pub fn may_be_fused(self) -> bool {
        unsafe { auspex_may_be_fused(self.raw()) }
    }

    /// Whether this calls `callee` with the type and the convention that it is declared with.
    pub fn calls_as_declared(self, callee: Function<'ir>) -> bool {
        self.callee() == Some(callee)
            && unsafe { LLVMGetCalledFunctionType(self.raw()) } == callee.symbol().value_type().0
            && unsafe { LLVMGetInstructionCallConv(self.raw()) } == callee.convention()
    }

    pub fn is_marked_tail(self) -> bool {
        self.opcode() == Opcode::LLVMCall && unsafe { LLVMIsTailCall(self.raw()) } != 0
    }

    /// A load that is neither volatile nor atomic.
    pub fn is_simple_load(self) -> bool {
        self.opcode() == Opcode::LLVMLoad
            && unsafe { LLVMGetVolatile(self.raw()) } == 0
            && unsafe { LLVMGetOrdering(self.raw()) }
                == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
    }
}
