//! The attributes of functions and calls.

use super::ir::{narrow_bytes, present};
use super::{Function, Instruction, Module, Value};
use llvm_sys::LLVMAttributeFunctionIndex;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use once_cell::sync::Lazy;
use std::ffi::{c_uint, c_void};
use std::marker::PhantomData;

type TextSink = unsafe extern "C" fn(*mut c_void, *const u8, usize, bool);

unsafe extern "C" {
    fn auspex_attributes(holder: LLVMValueRef, list: &mut Attributes);
    fn auspex_keep_attributes(module: LLVMModuleRef, list: &mut Attributes, keep: Keep);
    fn auspex_attribute_names(list: &Attributes, state: *mut c_void, sink: TextSink);
    fn auspex_print_attributes(list: &Attributes, state: *mut c_void, sink: TextSink);
    fn auspex_set_string_attribute(
        function: LLVMValueRef,
        name: *const u8,
        length: usize,
        value: *const u8,
        value_length: usize,
    );
    fn auspex_has_attribute_named(function: LLVMValueRef, name: *const u8, length: usize) -> bool;
    fn auspex_function_attribute_names(function: LLVMValueRef, state: *mut c_void, sink: TextSink);
}

#[derive(Clone, Copy)]
pub enum Attribute {
    Cold,
    InlineHint,
    MinSize,
    NoReturn,
    NoUnwind,
    OptNone,
    OptSize,
    PresplitCoroutine,
    StrictFp,
    UnwindTable,
}

static ATTRIBUTE_KINDS: Lazy<Vec<c_uint>> = Lazy::new(|| {
    const NAMES: &str = "cold inlinehint minsize noreturn nounwind optnone optsize \
        presplitcoroutine strictfp uwtable";
    NAMES.split(' ').map(kind).collect()
});

pub(super) fn kind(name: &str) -> c_uint {
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

/// The attributes of a function or a call, its parameters' included. Equal lists compare equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Attributes<'ir>(*const c_void, PhantomData<&'ir ()>);

/// Which attributes to keep. Binding ones change code; the others only state facts about it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub enum Keep {
    Binding = 0,
    BindingAndAlignment = 1,
    /// The binding ones of the function as a whole, without `nounwind`.
    OnlyFunction = 2,
    /// The binding ones of the parameters and the result.
    OnlyValues = 3,
}

unsafe extern "C" fn collect_text(state: *mut c_void, start: *const u8, length: usize, flag: bool) {
    let texts = unsafe { &mut *state.cast::<Vec<(String, bool)>>() };
    let text = if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } };
    texts.push((text.escape_ascii().to_string(), flag));
}

impl<'ir> Attributes<'ir> {
    fn of(holder: Value<'ir>) -> Self {
        let mut list = Attributes(std::ptr::null(), PhantomData);
        unsafe { auspex_attributes(holder.raw(), &mut list) };
        list
    }

    pub fn keep(mut self, keep: Keep, module: Module<'ir>) -> Self {
        unsafe { auspex_keep_attributes(module.raw(), &mut self, keep) };
        self
    }

    /// Each name, and whether it is a string attribute's.
    pub fn names(self) -> Vec<(String, bool)> {
        let mut names = Vec::new();
        unsafe { auspex_attribute_names(&self, (&raw mut names).cast(), collect_text) };
        names
    }

    pub fn text(self) -> String {
        let mut sets: Vec<(String, bool)> = Vec::new();
        unsafe { auspex_print_attributes(&self, (&raw mut sets).cast(), collect_text) };
        sets.into_iter().map(|(text, _)| text).collect()
    }
}

impl<'ir> Function<'ir> {
    pub fn attributes(self) -> Attributes<'ir> {
        Attributes::of(*self)
    }

    pub fn has(self, attribute: Attribute) -> bool {
        let kind = ATTRIBUTE_KINDS[attribute as usize];
        !unsafe { LLVMGetEnumAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, kind) }
            .is_null()
    }

    pub fn string_attribute(self, name: &str) -> Option<&'ir [u8]> {
        let (start, length) = (name.as_ptr().cast(), name.len() as c_uint);
        let attribute = present(unsafe {
            LLVMGetStringAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, start, length)
        })?;
        Some(narrow_bytes(|length| unsafe { LLVMGetStringAttributeValue(attribute, length) }))
    }

    /// Either kind of attribute, by its name in IR.
    pub fn has_attribute_named(self, name: &str) -> bool {
        unsafe { auspex_has_attribute_named(self.raw(), name.as_ptr(), name.len()) }
    }

    /// Those of the function as a whole.
    pub fn attribute_names(self) -> impl Iterator<Item = String> + use<> {
        let mut names: Vec<(String, bool)> = Vec::new();
        unsafe {
            auspex_function_attribute_names(self.raw(), (&raw mut names).cast(), collect_text)
        };
        names.into_iter().map(|(name, _)| name)
    }

    pub fn set_string_attribute(self, name: &str, value: &[u8]) {
        unsafe {
            auspex_set_string_attribute(
                self.raw(),
                name.as_ptr(),
                name.len(),
                value.as_ptr(),
                value.len(),
            )
        }
    }

    /// Drops `norecurse`.
    pub fn allow_recursion(self) {
        self.remove_attribute("norecurse");
    }

    pub fn allow_inlining(self) {
        self.remove_attribute("noinline");
    }

    /// Drops `optnone`.
    pub fn allow_optimising(self) {
        self.remove_attribute("optnone");
    }

    pub fn add(self, attribute: Attribute) {
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(self.raw()));
            let added = LLVMCreateEnumAttribute(context, ATTRIBUTE_KINDS[attribute as usize], 0);
            LLVMAddAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, added)
        }
    }

    pub(super) fn remove_attribute(self, name: &str) {
        unsafe {
            LLVMRemoveEnumAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, kind(name))
        }
    }

    /// Each with its sign, such as `+zca`.
    pub fn target_features(self) -> impl Iterator<Item = &'ir [u8]> {
        self.string_attribute("target-features").unwrap_or_default().split(|&byte| byte == b',')
    }

    pub fn lists_target_feature(self, name: &str) -> bool {
        self.target_features().any(|feature| feature == name.as_bytes())
    }

    /// Whether a feature's name, with its sign, starts with `start`.
    pub fn has_target_feature(self, start: &str) -> bool {
        self.target_features().any(|feature| feature.starts_with(start.as_bytes()))
    }
}

impl<'ir> Instruction<'ir> {
    pub fn call_attributes(self) -> Option<Attributes<'ir>> {
        self.is_call().then(|| Attributes::of(*self))
    }

    /// What a call says of the alignment of one of its arguments.
    pub fn argument_alignment(self, index: u32) -> u64 {
        assert!(self.is_call());
        unsafe {
            let attribute = LLVMGetCallSiteEnumAttribute(self.raw(), index + 1, kind("align"));
            if attribute.is_null() { 1 } else { LLVMGetEnumAttributeValue(attribute) }
        }
    }
}
