//! What LLVM's own inliner knows about a call.

use super::{Function, Host, Instruction};
use llvm_sys::prelude::LLVMValueRef;
use std::ffi::{CStr, c_char, c_int, c_void};

/// The shim's `AuspexAnalyses`, only ever seen behind a reference.
#[repr(C)]
pub struct Analyses([u8; 0]);

pub enum AttributeVerdict {
    Open,
    Always,
    Never(&'static str),
}

pub struct Costs {
    pub estimate: i32,
    pub parts: [i32; 25],
}

unsafe extern "C" {
    fn auspex_with_analyses(host: &Host, room: &mut [*const c_void; 2]);
    fn auspex_stock_inlines(analyses: &Analyses, call: LLVMValueRef, with_profile: bool) -> bool;
    fn auspex_attributes_decide(
        analyses: &Analyses,
        call: LLVMValueRef,
        refusal: &mut *const c_char,
    ) -> bool;
    fn auspex_viability_refusal(callee: LLVMValueRef) -> *const c_char;
    fn auspex_cost_analysis(
        analyses: &Analyses,
        call: LLVMValueRef,
        estimate: &mut c_int,
        parts: &mut [c_int; 25],
    ) -> bool;
}

/// LLVM's reasons are string literals.
unsafe fn reason(text: *const c_char) -> Option<&'static str> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str().unwrap_or_default())
}

pub fn viability_refusal(callee: Function) -> Option<&'static str> {
    unsafe { reason(auspex_viability_refusal(callee.raw())) }
}

impl Host {
    /// For a pass over a module.
    pub fn with_analyses<T>(&self, work: impl FnOnce(&Analyses) -> T) -> T {
        let mut room = [std::ptr::null(); 2];
        unsafe { auspex_with_analyses(self, &mut room) };
        work(unsafe { &*room.as_ptr().cast() })
    }
}

impl Analyses {
    pub fn stock_inlines(&self, call: Instruction) -> bool {
        unsafe { auspex_stock_inlines(self, call.raw(), true) }
    }

    /// With a profile, stock inlines hot calls for speed even at `-Oz`. This is its answer without.
    pub fn stock_inlines_for_size(&self, call: Instruction) -> bool {
        unsafe { auspex_stock_inlines(self, call.raw(), false) }
    }

    pub fn attribute_verdict(&self, call: Instruction) -> AttributeVerdict {
        let mut refusal = std::ptr::null();
        if !unsafe { auspex_attributes_decide(self, call.raw(), &mut refusal) } {
            return AttributeVerdict::Open;
        }
        unsafe { reason(refusal) }.map_or(AttributeVerdict::Always, AttributeVerdict::Never)
    }

    /// `None` where the cost analysis meets something that it will not inline at any price.
    pub fn costs(&self, call: Instruction) -> Option<Costs> {
        let mut costs = Costs { estimate: 0, parts: [0; 25] };
        unsafe { auspex_cost_analysis(self, call.raw(), &mut costs.estimate, &mut costs.parts) }
            .then_some(costs)
    }
}
