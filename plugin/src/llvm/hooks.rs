//! The entry points of the passes, and of the hooks in the back end.

use super::allocation::Allocation;
use super::entry::{guarded, guarded_alone};
use super::machine::{BackEnd, Code};
use super::options::Machine;
use super::{Function, Host, Module};
use crate::chooser::Chooser;
use crate::tune::{self, backend, early, machine, registers};
use crate::{bisect, device, effort, exclusion, export, merge, numa, openmp, run};
use anyhow::Result;
use auspex_policy::bisect::{Pipeline, Stage};
use llvm_sys::core::LLVMGetGlobalParent;
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use std::ffi::{CStr, c_char, c_uint};

unsafe fn guarded_in<T>(
    function: LLVMValueRef,
    work: impl FnOnce(Function) -> Result<T>,
) -> Option<T> {
    guarded(unsafe { LLVMGetGlobalParent(function) }, || work(Function(super::ir::value(function))))
}

/// Whether the module changed.
#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_open(
    module: LLVMModuleRef,
    is_linking: bool,
    is_thin: bool,
    speed_level: c_uint,
    size_level: c_uint,
) -> bool {
    let view = unsafe { Module::from_raw(module) };
    let stage = match (is_linking, is_thin) {
        (false, _) => Stage::Compile,
        (true, true) => Stage::ThinLink,
        (true, false) => Stage::FullLink,
    };
    let open = || {
        bisect::open(view, Pipeline { stage, speed_level, size_level })?;
        exclusion::open(view)
    };
    guarded(module, open).unwrap_or(true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_start(
    host: &Host,
    module: LLVMModuleRef,
    optimises: bool,
    awaits_link: bool,
) {
    guarded(module, || {
        effort::start(host, unsafe { Module::from_raw(module) }, optimises, awaits_link)
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_start_link(host: &Host, module: LLVMModuleRef) {
    guarded(module, || effort::start_link(host, unsafe { Module::from_raw(module) }));
}

/// Whether the function changed.
#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_peephole(host: &Host, function: LLVMValueRef, place: c_uint) -> bool {
    unsafe { guarded_in(function, |function| early::peephole(host, function, place)) }
        .unwrap_or(true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_skips_pass(name: *const u8, length: usize) -> bool {
    guarded_alone(|| early::skips(unsafe { std::slice::from_raw_parts(name, length) }))
}

/// Whether the module changed.
#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_merge(
    host: &Host,
    module: LLVMModuleRef,
    parameters: *const c_char,
) -> bool {
    let (view, parameters) =
        unsafe { (Module::from_raw(module), CStr::from_ptr(parameters).to_string_lossy()) };
    let policy = |chooser: &mut Chooser| merge::run(host, view, chooser);
    let merge = || {
        exclusion::mark(view, &parameters)?;
        Chooser::run(run::Step::Merge, view, &parameters, policy)
    };
    guarded(module, merge).unwrap_or(true)
}

/// Whether the module changed. This is the last of a pipeline's passes.
#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_tune(
    host: &Host,
    module: LLVMModuleRef,
    parameters: *const c_char,
) -> bool {
    let (view, parameters) =
        unsafe { (Module::from_raw(module), CStr::from_ptr(parameters).to_string_lossy()) };
    let last = || {
        early::finish();
        exclusion::mark(view, &parameters)?;
        let changed = Chooser::run(run::Step::Tune, view, &parameters, |chooser| {
            tune::run(host, view, chooser)
        })?;
        backend::expect(view);
        effort::finish(view, &parameters).map(|()| changed)
    };
    guarded(module, last).unwrap_or(true)
}

/// Whether the module changed.
#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_openmp(
    host: &Host,
    module: LLVMModuleRef,
    parameters: *const c_char,
) -> bool {
    let (view, parameters) =
        unsafe { (Module::from_raw(module), CStr::from_ptr(parameters).to_string_lossy()) };
    guarded(module, || openmp::run(host, view, &parameters)).unwrap_or(true)
}

/// False: it changes nothing.
#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_graph(
    host: &Host,
    module: LLVMModuleRef,
    parameters: *const c_char,
) -> bool {
    let (view, parameters) =
        unsafe { (Module::from_raw(module), CStr::from_ptr(parameters).to_string_lossy()) };
    guarded(module, || export::run(host, view, &parameters));
    false
}

/// False: it changes nothing.
#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_device(
    host: &Host,
    module: LLVMModuleRef,
    parameters: *const c_char,
) -> bool {
    let (view, parameters) =
        unsafe { (Module::from_raw(module), CStr::from_ptr(parameters).to_string_lossy()) };
    guarded(module, || device::run(host, view, &parameters));
    false
}

/// False: it changes nothing.
#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_numa(
    host: &Host,
    module: LLVMModuleRef,
    parameters: *const c_char,
) -> bool {
    let (view, parameters) =
        unsafe { (Module::from_raw(module), CStr::from_ptr(parameters).to_string_lossy()) };
    guarded(module, || numa::run(host, view, &parameters));
    false
}

/// Clang's `PreCodeGenCallback`. False leaves code generation to clang.
#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn auspex_before_code_generation(
    module: LLVMModuleRef,
    machine: &mut Machine,
) -> bool {
    guarded(module, || {
        backend::prepare(unsafe { Module::from_raw(module) }, machine);
        Ok(())
    });
    false
}

/// Whether there is anything to steer.
#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_begin(module: LLVMModuleRef, shares_code: bool) -> bool {
    guarded(module, || Ok(backend::begin(unsafe { Module::from_raw(module) }, shares_code)))
        .unwrap_or(false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_enter(function: LLVMValueRef) {
    guarded_alone(|| {
        backend::enter((!function.is_null()).then(|| Function(super::ir::value(function))));
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_skips(pass: *const u8, length: usize) -> bool {
    guarded_alone(|| backend::skips(unsafe { std::slice::from_raw_parts(pass, length) }))
}

/// Null leaves LLVM's record of the function as it is.
#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_trusted_classes(function: LLVMValueRef) -> *const c_char {
    let classes =
        unsafe { guarded_in(function, |function| Ok(backend::trusted_classes(function))) };
    classes.flatten().map_or(std::ptr::null(), CStr::as_ptr)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_backend_inspect(code: Code, function: LLVMValueRef) {
    unsafe { guarded_in(function, |function| backend::inspect(code, function)) };
}

#[unsafe(no_mangle)]
extern "C" fn auspex_backend_shares_code() -> bool {
    guarded_alone(backend::shares_code)
}

/// Whether the module changed.
#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_share_code(back_end: &BackEnd, module: LLVMModuleRef) -> bool {
    guarded(module, || machine::share(back_end, unsafe { Module::from_raw(module) }))
        .unwrap_or(true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_levels_frequencies(function: LLVMValueRef) -> bool {
    unsafe { guarded_in(function, |it| Ok(backend::levels_frequencies(it))) }.unwrap_or(false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_lays_out_for_size(function: LLVMValueRef) -> bool {
    unsafe { guarded_in(function, |it| Ok(backend::lays_out_for_size(it))) }.unwrap_or(false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_reassigns_registers(function: LLVMValueRef) -> bool {
    unsafe { guarded_in(function, |it| Ok(backend::reassigns_registers(it))) }.unwrap_or(false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_reassign_registers(allocation: &Allocation, function: LLVMValueRef) {
    unsafe { guarded_in(function, |function| registers::reassign(allocation, function)) };
}

#[unsafe(no_mangle)]
extern "C" fn auspex_backend_end() {
    guarded_alone(backend::end);
}
