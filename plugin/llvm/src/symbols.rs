//! Functions and variables as the linker sees them.

use super::ir::{bytes, list, present, value};
use super::parts::typed;
use super::{Function, Module, Type, Value};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMLinkage, LLVMUnnamedAddr};
use std::ffi::CString;

unsafe extern "C" {
    fn auspex_object_has_extras(object: LLVMValueRef) -> bool;
    fn auspex_is_dso_local(symbol: LLVMValueRef) -> bool;
    fn auspex_is_interposable(symbol: LLVMValueRef) -> bool;
    fn auspex_comdat_members(symbol: LLVMValueRef) -> usize;
    fn auspex_drop_dead_constant_users(constant: LLVMValueRef);
    fn auspex_read_initializer(table: LLVMValueRef, of: LLVMTypeRef, at: u64) -> LLVMValueRef;
}

/// A function, a variable, an alias or an ifunc.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol<'ir>(pub Value<'ir>);

impl<'ir> Module<'ir> {
    pub fn variables(self) -> impl Iterator<Item = Symbol<'ir>> {
        list(unsafe { LLVMGetFirstGlobal(self.raw()) }, LLVMGetNextGlobal)
            .map(|raw| Symbol(value(raw)))
    }

    pub fn variable(self, name: &[u8]) -> Option<Symbol<'ir>> {
        let name = CString::new(name).ok()?;
        value(present(unsafe { LLVMGetNamedGlobal(self.raw(), name.as_ptr()) })?).as_symbol()
    }

    pub fn function(self, name: &[u8]) -> Option<Function<'ir>> {
        let name = CString::new(name).ok()?;
        value(present(unsafe { LLVMGetNamedFunction(self.raw(), name.as_ptr()) })?).as_function()
    }
}

impl<'ir> Symbol<'ir> {
    fn linkage(self) -> LLVMLinkage {
        unsafe { LLVMGetLinkage(self.0.raw()) }
    }

    pub fn name(self) -> &'ir [u8] {
        bytes(|length| unsafe { LLVMGetValueName2(self.0.raw(), length) })
    }

    pub fn section(self) -> &'ir [u8] {
        Function(self.0).section()
    }

    pub fn is_variable(self) -> bool {
        self.0.is(LLVMIsAGlobalVariable)
    }

    pub fn is_alias(self) -> bool {
        self.0.is(LLVMIsAGlobalAlias) || self.0.is(LLVMIsAGlobalIFunc)
    }

    /// Whether the object holds its definition, if anything uses it.
    pub fn is_emitted(self) -> bool {
        let is_defined = unsafe { LLVMIsDeclaration(self.0.raw()) } == 0;
        is_defined && self.linkage() != LLVMLinkage::LLVMAvailableExternallyLinkage
    }

    /// Whether the compiler drops it once nothing uses it.
    pub fn is_discardable(self) -> bool {
        use LLVMLinkage::*;
        self.is_local() || matches!(self.linkage(), LLVMLinkOnceODRLinkage | LLVMLinkOnceAnyLinkage)
    }

    pub fn is_local(self) -> bool {
        matches!(self.linkage(), LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
    }

    /// Other modules may define it too, with the same meaning but other code.
    pub fn has_equivalents(self) -> bool {
        use LLVMLinkage::*;
        matches!(self.linkage(), LLVMLinkOnceODRLinkage | LLVMWeakODRLinkage)
    }

    /// The linker or the loader may replace it with anything.
    pub fn is_interposable(self) -> bool {
        unsafe { auspex_is_interposable(self.0.raw()) }
    }

    pub fn is_dso_local(self) -> bool {
        unsafe { auspex_is_dso_local(self.0.raw()) }
    }

    pub fn is_thread_local(self) -> bool {
        unsafe { LLVMIsThreadLocal(self.0.raw()) != 0 }
    }

    /// Whether the program can tell this symbol's address from another's.
    pub fn address_matters(self) -> bool {
        match unsafe { LLVMGetUnnamedAddress(self.0.raw()) } {
            LLVMUnnamedAddr::LLVMGlobalUnnamedAddr => false,
            LLVMUnnamedAddr::LLVMLocalUnnamedAddr => !self.is_local(),
            LLVMUnnamedAddr::LLVMNoUnnamedAddr => true,
        }
    }

    /// Zero outside a COMDAT.
    pub fn comdat_members(self) -> usize {
        unsafe { auspex_comdat_members(self.0.raw()) }
    }

    /// Whether it has a section, type metadata, prefix data or the like.
    pub fn has_extras(self) -> bool {
        let is_object = self.0.is(LLVMIsAFunction) || self.is_variable();
        !is_object || unsafe { auspex_object_has_extras(self.0.raw()) }
    }

    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.0.raw()) }
    }

    pub fn value_type(self) -> Type<'ir> {
        typed(unsafe { LLVMGlobalGetValueType(self.0.raw()) })
    }

    /// Its users, without the unused constants that earlier passes left behind.
    pub fn live_users(self) -> impl Iterator<Item = Value<'ir>> + use<'ir> {
        unsafe { auspex_drop_dead_constant_users(self.0.raw()) };
        self.0.users()
    }

    /// What a load from a variable would read before the program starts.
    pub fn initial(self, element: Type<'ir>, offset: u64) -> Option<Value<'ir>> {
        let has_contents = self.is_variable() && self.0.operands().len() == 1;
        has_contents.then_some(())?;
        present(unsafe { auspex_read_initializer(self.0.raw(), element.0, offset) }).map(value)
    }
}
