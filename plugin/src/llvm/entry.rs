//! The functions that load the plugin, and those that the shim's inline advisor calls.
//! No error or panic gets past them.

use super::options::Machine;
use super::{Analyses, Instruction, Module};
use crate::advisor::Advisor;
use crate::run::Run;
use anyhow::{Result, anyhow};
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

const INTERNAL: &str = "internal error; please report it";

#[repr(C)]
pub struct PassPluginLibraryInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    pre_code_gen: unsafe extern "C" fn(LLVMModuleRef, &mut Machine) -> bool,
}

#[repr(C)]
enum Answer {
    NotOurs = 0,
    Decline = 1,
    Inline = 2,
}

/// What the shim's advisor holds. After an error it has no advisor, and LLVM's own takes over.
struct Handle {
    module: LLVMModuleRef,
    advisor: Option<Advisor>,
    reason: CString,
}

unsafe extern "C" {
    fn auspex_register(builder: *mut c_void);
    safe fn auspex_host_major_version() -> c_uint;
}

#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PassPluginLibraryInfo {
    guarded_alone(describe_plugin)
}

fn describe_plugin() -> PassPluginLibraryInfo {
    let (host, ours) = (auspex_host_major_version(), env!("AUSPEX_LLVM"));
    if host.to_string() != ours {
        let host =
            if host == 0 { "an LLVM older than 16".to_owned() } else { format!("LLVM {host}") };
        // Another LLVM's diagnostics cannot be called safely, and some hosts ignore a refusal.
        eprintln!(
            "error: auspex: this plugin was built for LLVM {ours}, but was loaded into {host}; \
             use a compiler and linker from LLVM {ours}, such as clang-{ours} and lld-{ours}"
        );
        std::process::exit(1);
    }
    PassPluginLibraryInfo {
        api_version: 2,
        name: c"auspex".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: auspex_register,
        pre_code_gen: super::hooks::auspex_before_code_generation,
    }
}

/// Turns a failure into a compiler error: one per process, however many modules it compiles.
pub(super) fn guarded<T>(module: LLVMModuleRef, work: impl FnOnce() -> Result<T>) -> Option<T> {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!(INTERNAL)));
    let report = |error| {
        if let Some(error) = Run::current().keep_error(error)
            && !REPORTED.swap(true, Ordering::Relaxed)
        {
            unsafe { Module::from_raw(module) }.emit_error(&format!("auspex: {error:#}"));
        }
    };
    outcome.map_err(report).ok()
}

/// For a hook that is given no module, and so has no way to raise an error.
pub(super) fn guarded_alone<T>(work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        eprintln!("error: auspex: {INTERNAL}");
        std::process::exit(1)
    })
}

impl Handle {
    fn with<T>(&mut self, work: impl FnOnce(&mut Advisor) -> Result<T>) -> Option<T> {
        let advisor = self.advisor.as_mut()?;
        let outcome = guarded(self.module, || work(advisor));
        if outcome.is_none() {
            self.advisor = None;
        }
        outcome
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn auspex_inliner_new(
    module: LLVMModuleRef,
    parameters: *const c_char,
    phase: *const c_char,
) -> Option<Box<Handle>> {
    let [parameters, phase] =
        [parameters, phase].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
    let create = || Advisor::new(unsafe { Module::from_raw(module) }, &parameters, &phase);
    let advisor = guarded(module, create)??;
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
    match handle
        .with(|advisor| advisor.decide(analyses, unsafe { Instruction::from_raw(call) }))
        .flatten()
    {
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
    handle.with(Advisor::finish);
    guarded_alone(|| drop(handle));
}
