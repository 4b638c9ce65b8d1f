//! What the shim's inline advisor calls.

use crate::load::{guarded, guarded_alone};
use crate::plugin::Advisor;
use crate::{Analyses, Instruction};
use anyhow::Result;
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use std::ffi::{CStr, CString, c_char};

#[repr(C)]
enum Answer {
    NotOurs = 0,
    Decline = 1,
    Inline = 2,
}

/// What the shim's advisor holds. After an error it has no advisor, and LLVM's own takes over.
struct Handle {
    module: LLVMModuleRef,
    advisor: Option<Box<dyn Advisor>>,
    reason: CString,
}

impl Handle {
    fn with<T>(&mut self, work: impl FnOnce(&mut dyn Advisor) -> Result<T>) -> Option<T> {
        let advisor = self.advisor.as_deref_mut()?;
        let outcome = unsafe { guarded(self.module, |_, _| work(advisor)) };
        if outcome.is_none() {
            self.advisor = None;
        }
        outcome
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_inliner_new(
    module: LLVMModuleRef,
    phase: *const c_char,
) -> Option<Box<Handle>> {
    let phase = unsafe { CStr::from_ptr(phase) }.to_string_lossy();
    let advisor = unsafe { guarded(module, |plugin, it| plugin.inline_advisor(it, &phase)) }??;
    Some(Box::new(Handle { module, advisor: Some(advisor), reason: CString::default() }))
}

#[unsafe(no_mangle)]
extern "C" fn auspex_inliner_enter_pass(handle: &mut Handle) {
    handle.with(|advisor| {
        advisor.enter_pass();
        Ok(())
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_inliner_decide(
    handle: &mut Handle,
    analyses: &Analyses,
    call: LLVMValueRef,
) -> Answer {
    let call = unsafe { Instruction::from_raw(call) };
    match handle.with(|advisor| advisor.decide(analyses, call)).flatten() {
        Some(true) => Answer::Inline,
        Some(false) => Answer::Decline,
        None => Answer::NotOurs,
    }
}

#[unsafe(no_mangle)]
extern "C" fn auspex_inliner_record(handle: &mut Handle, inlined: bool) {
    handle.with(|advisor| {
        advisor.record(inlined);
        Ok(())
    });
}

/// The text stays valid until the next call.
#[unsafe(no_mangle)]
extern "C" fn auspex_inliner_reason(handle: &mut Handle) -> *const c_char {
    handle.reason = handle.with(|advisor| Ok(CString::new(advisor.reason())?)).unwrap_or_default();
    handle.reason.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn auspex_inliner_finish(mut handle: Box<Handle>) {
    handle.with(|advisor| advisor.finish());
    guarded_alone(|_| drop(handle));
}
