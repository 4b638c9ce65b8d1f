//! What the shim's passes call. Each hands on to the [`Plugin`], behind a guard.

use crate::allocation::Allocation;
use crate::host::Sink;
use crate::load::{guarded, guarded_alone};
use crate::machine::{BackEnd, Code};
use crate::options::Machine;
use crate::plugin::{MachineStep, Pipeline, Plugin, Point};
use crate::ranges::{Advice, Range, RangeAdvisor, Ranges};
use crate::{Function, Host, Module};
use anyhow::Result;
use llvm_sys::core::LLVMGetGlobalParent;
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::slice::from_raw_parts;

unsafe fn guarded_in<T>(
    function: LLVMValueRef,
    work: impl FnOnce(&dyn Plugin, Function) -> Result<T>,
) -> Option<T> {
    let view = Function(crate::ir::value(function));
    unsafe { guarded(LLVMGetGlobalParent(function), |plugin, _| work(plugin, view)) }
}

/// For the methods that return no error.
unsafe fn guarded_sure<T: Default>(
    module: LLVMModuleRef,
    work: impl FnOnce(&dyn Plugin, Module) -> T,
) -> T {
    unsafe { guarded(module, |plugin, module| Ok(work(plugin, module))) }.unwrap_or_default()
}

unsafe fn text<'a>(start: *const c_char) -> Cow<'a, str> {
    unsafe { CStr::from_ptr(start) }.to_string_lossy()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_passes_at(point: Point, add: Sink, to: *mut c_void) {
    for name in guarded_alone(|plugin| plugin.passes_at(point)) {
        unsafe { add(to, name.as_ptr(), name.len()) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_has_pass(name: *const c_char) -> bool {
    guarded_alone(|plugin| plugin.has_pass(&unsafe { text(name) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_open(module: LLVMModuleRef, pipeline: &Pipeline) -> bool {
    unsafe { guarded(module, |plugin, module| plugin.open(module, *pipeline)) }.unwrap_or(true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_run_pass(
    host: &Host,
    module: LLVMModuleRef,
    name: *const c_char,
    parameters: *const c_char,
) -> bool {
    let (name, parameters) = unsafe { (text(name), text(parameters)) };
    unsafe { guarded(module, |plugin, module| plugin.run_pass(host, module, &name, &parameters)) }
        .unwrap_or(true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_resume(host: &Host, module: LLVMModuleRef) -> bool {
    unsafe { guarded(module, |plugin, module| plugin.resume(host, module)) }.unwrap_or(true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_start(host: &Host, module: LLVMModuleRef, pipeline: &Pipeline) {
    unsafe { guarded(module, |plugin, module| plugin.start(host, module, *pipeline)) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_peephole(host: &Host, function: LLVMValueRef, place: u32) -> bool {
    unsafe { guarded_in(function, |plugin, it| plugin.peephole(host, it, place)) }.unwrap_or(true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_skips_pass(
    module: LLVMModuleRef,
    pass: *const u8,
    length: usize,
) -> bool {
    let pass = unsafe { from_raw_parts(pass, length) };
    unsafe { guarded_sure(module, |plugin, module| plugin.skips_optimiser_pass(module, pass)) }
}

/// Clang's `PreCodeGenCallback`. False leaves code generation to clang.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn auspex_before_code_generation(
    module: LLVMModuleRef,
    machine: &mut Machine,
) -> bool {
    unsafe { guarded_sure(module, |plugin, module| plugin.prepare_back_end(module, machine)) };
    false
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_begin(module: LLVMModuleRef, holds_code: bool) -> bool {
    unsafe { guarded_sure(module, |plugin, module| plugin.begin_back_end(module, holds_code)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_enter(module: LLVMModuleRef, function: LLVMValueRef) {
    let function = (!function.is_null()).then(|| Function(crate::ir::value(function)));
    unsafe { guarded_sure(module, |plugin, module| plugin.enter(module, function)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_skips(
    module: LLVMModuleRef,
    pass: *const u8,
    length: usize,
) -> bool {
    let pass = unsafe { from_raw_parts(pass, length) };
    unsafe { guarded_sure(module, |plugin, module| plugin.skips_machine_pass(module, pass)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_wants(function: LLVMValueRef, step: MachineStep) -> bool {
    unsafe { guarded_in(function, |plugin, it| Ok(plugin.wants(it, step))) }.unwrap_or(false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_range_advisor(
    ranges: &Ranges,
    function: LLVMValueRef,
) -> Option<Box<RangeAdvisor>> {
    let advisor = unsafe { guarded_in(function, |plugin, it| plugin.range_advisor(ranges, it)) };
    advisor.flatten().map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn auspex_advise_range(advisor: &RangeAdvisor, range: &Range, advice: &mut Advice) {
    guarded_alone(|_| *advice = advisor(range, *advice));
}

#[unsafe(no_mangle)]
extern "C" fn auspex_range_advisor_free(advisor: Option<Box<RangeAdvisor>>) {
    guarded_alone(|_| drop(advisor));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_reassign_registers(allocation: &Allocation, function: LLVMValueRef) {
    unsafe { guarded_in(function, |plugin, it| plugin.reassign_registers(allocation, it)) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_trusted_classes(function: LLVMValueRef) -> *const c_char {
    let classes = unsafe { guarded_in(function, |plugin, it| Ok(plugin.trusted_classes(it))) };
    classes.flatten().map_or(std::ptr::null(), CStr::as_ptr)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_repeat_constants(code: Code, function: LLVMValueRef) {
    unsafe { guarded_in(function, |plugin, function| plugin.repeat_constants(code, function)) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_inspect(code: Code, function: LLVMValueRef) {
    unsafe { guarded_in(function, |plugin, function| plugin.inspect(code, function)) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_share_code(back_end: &BackEnd, module: LLVMModuleRef) -> bool {
    unsafe { guarded(module, |plugin, module| plugin.share_code(back_end, module)) }.unwrap_or(true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_end(module: LLVMModuleRef) {
    unsafe { guarded(module, |plugin, module| plugin.end_back_end(module)) };
}
