//! What clang makes of `__attribute__((annotate))` on functions, and notes of our own.

use super::{Function, Module, Value};
use llvm_sys::LLVMLinkage;
use llvm_sys::core::*;
use std::ffi::{CString, c_uint};

/// An array with one struct for each annotation: its holder, its text, its place and its arguments.
const LIST: &[u8] = b"llvm.global.annotations";

fn read(entry: Value<'_>) -> Option<(Function<'_>, &[u8])> {
    let mut fields = entry.operands();
    // Both are cast where a target keeps them in another address space.
    let (holder, text) = (fields.next()?.base_pointer(), fields.next()?.base_pointer());
    Some((holder.as_function()?, text.as_c_string()?))
}

impl<'ir> Module<'ir> {
    fn annotation_entries(self) -> impl Iterator<Item = Value<'ir>> {
        self.variable(LIST).into_iter().flat_map(|list| list.0.operands()).flat_map(Value::operands)
    }

    pub fn function_annotations(self) -> Vec<(Function<'ir>, &'ir [u8])> {
        self.annotation_entries().filter_map(read).collect()
    }

    /// The strings stay, unused, in a section that is never emitted.
    pub fn remove_function_annotations(self, text: &[u8]) {
        let Some(old) = self.variable(LIST) else { return };
        let is_removed = |entry: &Value| read(*entry).is_some_and(|(_, its)| its == text);
        let (removed, kept): (Vec<_>, Vec<_>) = self.annotation_entries().partition(is_removed);
        let holders: Vec<_> = removed.into_iter().filter_map(read).map(|it| it.0).collect();
        unsafe {
            LLVMDeleteGlobal(old.0.raw());
            if let Some(first) = kept.first() {
                let (entries, count) = (kept.as_ptr().cast_mut().cast(), kept.len() as c_uint);
                // Its successor is missing from old LLVMs, which could then not load the library.
                #[allow(deprecated)]
                let array = LLVMConstArray(first.type_of().0, entries, count);
                let new = LLVMAddGlobal(self.raw(), LLVMTypeOf(array), c"".as_ptr());
                LLVMSetValueName2(new, LIST.as_ptr().cast(), LIST.len());
                LLVMSetInitializer(new, array);
                LLVMSetLinkage(new, LLVMLinkage::LLVMAppendingLinkage);
                LLVMSetSection(new, c"llvm.metadata".as_ptr());
            }
        }
        // Until they are dropped, the old entries still count as uses.
        holders.into_iter().for_each(|holder| drop(holder.symbol().live_users()));
    }

    /// Adds named metadata, which changes the module's bitcode but not its code.
    pub fn add_note(self, name: &str, text: &[u8]) {
        let name = CString::new(name).expect("the name has no zero byte");
        unsafe {
            let context = LLVMGetModuleContext(self.raw());
            let mut text = LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len());
            let note = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &mut text, 1));
            LLVMAddNamedMetadataOperand(self.raw(), name.as_ptr(), note);
        }
    }
}
