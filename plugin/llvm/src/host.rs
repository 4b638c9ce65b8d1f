//! What the host compiler can do for a running pass: run passes, and compile copies of a module.

use super::options::Machine;
use super::{Function, Module};
use anyhow::{Result, ensure};
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::NonNull;

/// The shim's `AuspexHost`, only ever seen behind a reference.
#[repr(C)]
pub struct Host([u8; 0]);

/// A copy of a module, in an LLVM context of its own.
pub struct Draft<'host> {
    host: &'host Host,
    raw: NonNull<c_void>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Emission {
    /// Just as the host would emit it.
    Exact,
    /// With a section for each function.
    ByFunction,
    /// Also without machine outlining, which makes one function's size depend on the others.
    Independent,
}

/// The C library's `Dl_info`.
#[repr(C)]
struct Origin {
    file: *const c_char,
    base_and_symbol: [usize; 3],
}

pub(super) type Sink = unsafe extern "C" fn(*mut c_void, *const u8, usize);

unsafe extern "C" {
    fn dladdr(address: *const c_void, origin: &mut Origin) -> c_int;
    fn auspex_run_recipe(
        host: &Host,
        function: LLVMValueRef,
        text: *const u8,
        length: usize,
    ) -> bool;
    fn auspex_run_inliner(host: &Host, module: LLVMModuleRef);
    fn auspex_host_machine(host: &Host) -> Option<&Machine>;
    fn auspex_host_can_emit(host: &Host) -> bool;
    fn auspex_print_added_passes(host: &Host, append: Sink, to: *mut c_void);
    fn auspex_write_bitcode(module: LLVMModuleRef, append: Sink, to: *mut c_void);
    fn auspex_draft_read(
        host: &Host,
        original: LLVMValueRef,
        bytes: *const u8,
        length: usize,
    ) -> *mut c_void;
    fn auspex_draft_free(draft: NonNull<c_void>);
    fn auspex_draft_module(draft: NonNull<c_void>) -> LLVMModuleRef;
    fn auspex_draft_strip_debug_info(draft: NonNull<c_void>);
    fn auspex_draft_drop_body(function: LLVMValueRef);
    fn auspex_draft_optimise(host: &Host, draft: NonNull<c_void>, text: *const c_char);
    fn auspex_draft_emit(
        host: &Host,
        draft: NonNull<c_void>,
        by_function: bool,
        outline: bool,
        append: Sink,
        to: *mut c_void,
    ) -> bool;
}

pub(super) unsafe extern "C" fn append(to: *mut c_void, bytes: *const u8, length: usize) {
    unsafe { (*to.cast::<Vec<u8>>()).extend_from_slice(std::slice::from_raw_parts(bytes, length)) }
}

impl Module<'_> {
    pub fn to_bitcode(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        unsafe { auspex_write_bitcode(self.raw(), append, (&raw mut bytes).cast()) };
        bytes
    }
}

impl Host {
    /// Where the host loaded this library from.
    pub fn plugin_file() -> PathBuf {
        let mut origin = Origin { file: std::ptr::null(), base_and_symbol: [0; 3] };
        let is_known = unsafe { dladdr(Host::plugin_file as *const c_void, &mut origin) } != 0;
        assert!(is_known, "running code lies in a loaded library");
        let name = unsafe { CStr::from_ptr(origin.file) };
        let file = PathBuf::from(OsStr::from_bytes(name.to_bytes()));
        // An upgrade may have removed it since.
        file.canonicalize().unwrap_or(file)
    }

    /// No view of the function's blocks or instructions may be used afterwards.
    pub fn run_recipe(&self, function: Function, recipe: &str) -> Result<()> {
        let parses =
            unsafe { auspex_run_recipe(self, function.raw(), recipe.as_ptr(), recipe.len()) };
        ensure!(parses, "this LLVM cannot run the passes '{recipe}'");
        Ok(())
    }

    /// Runs LLVM's inliner, which asks the plugin for an advisor. Only for a pass over a module.
    pub fn run_inliner(&self, module: Module) {
        unsafe { auspex_run_inliner(self, module.raw()) }
    }

    /// `opt` has none for a module without a target.
    pub fn machine(&self) -> Option<&Machine> {
        unsafe { auspex_host_machine(self) }
    }

    /// The class names of the passes that the host has added late in its pipeline.
    pub fn added_passes(&self) -> String {
        let mut text: Vec<u8> = Vec::new();
        unsafe { auspex_print_added_passes(self, append, (&raw mut text).cast()) };
        String::from_utf8_lossy(&text).into_owned()
    }

    /// Whether it has a back end that writes objects which can be measured.
    pub fn can_emit(&self) -> bool {
        unsafe { auspex_host_can_emit(self) }
    }

    /// Reads `bitcode`, which came from `original` or from a draft of it.
    pub fn draft(&self, original: Module, bitcode: &[u8]) -> Option<Draft<'_>> {
        let function = original.functions().next()?.raw();
        let raw = unsafe { auspex_draft_read(self, function, bitcode.as_ptr(), bitcode.len()) };
        NonNull::new(raw).map(|raw| Draft { host: self, raw })
    }
}

impl Draft<'_> {
    pub fn module(&self) -> Module<'_> {
        unsafe { Module::from_raw(auspex_draft_module(self.raw)) }
    }

    pub fn strip_debug_info(&mut self) {
        unsafe { auspex_draft_strip_debug_info(self.raw) }
    }

    /// Saves compiling the functions that are not wanted, where the module stays valid.
    pub fn keep_only(&mut self, is_wanted: impl Fn(Function) -> bool) {
        for function in self.module().definitions().filter(|&function| !is_wanted(function)) {
            unsafe { auspex_draft_drop_body(function.raw()) }
        }
    }

    /// Runs the given passes, or else the pipeline that the host is running.
    pub fn optimise(&mut self, passes: Option<&CStr>) {
        unsafe {
            auspex_draft_optimise(
                self.host,
                self.raw,
                passes.map_or(std::ptr::null(), CStr::as_ptr),
            )
        }
    }

    /// The object, unless the compile gave an error.
    pub fn emit(self, emission: Emission) -> Option<Vec<u8>> {
        let (by_function, outline) =
            (emission != Emission::Exact, emission != Emission::Independent);
        let mut bytes = Vec::new();
        let to = (&raw mut bytes).cast();
        unsafe { auspex_draft_emit(self.host, self.raw, by_function, outline, append, to) }
            .then_some(bytes)
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        unsafe { auspex_draft_free(self.raw) }
    }
}
