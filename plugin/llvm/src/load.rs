//! How a host loads the plugin, and the guards that let no error or panic get back to it.

use crate::Module;
use crate::options::Machine;
use crate::plugin::Plugin;
use anyhow::{Result, anyhow};
use llvm_sys::prelude::LLVMModuleRef;
use std::ffi::{c_char, c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

const INTERNAL: &str = "internal error; please report it";

static PLUGIN: OnceLock<&dyn Plugin> = OnceLock::new();

#[repr(C)]
pub struct PassPluginLibraryInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    pre_code_gen: unsafe extern "C" fn(LLVMModuleRef, &mut Machine) -> bool,
}

unsafe extern "C" {
    fn auspex_register(builder: *mut c_void);
    safe fn auspex_host_major_version() -> c_uint;
}

/// Defines the symbols that a host looks for in a shared library, for this [`Plugin`].
#[macro_export]
macro_rules! export_plugin {
    ($plugin:expr) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn llvmGetPassPluginInfo() -> $crate::load::PassPluginLibraryInfo {
            $crate::load::guarded_install(&$plugin)
        }

        #[unsafe(export_name = $crate::lto_constructor!())]
        unsafe extern "C" fn construct_lto(
            this: *mut std::ffi::c_void,
            config: *mut std::ffi::c_void,
            backend: *mut std::ffi::c_void,
            partitions: std::ffi::c_uint,
            kind: std::ffi::c_int,
        ) {
            unsafe { $crate::preload::construct([this, config, backend], partitions, kind) }
        }
    };
}

#[doc(hidden)]
pub fn guarded_install(plugin: &'static dyn Plugin) -> PassPluginLibraryInfo {
    PLUGIN.get_or_init(|| plugin);
    guarded_alone(|_| check_host());
    PassPluginLibraryInfo {
        api_version: 2,
        name: c"auspex".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: auspex_register,
        pre_code_gen: crate::callbacks::auspex_before_code_generation,
    }
}

fn check_host() {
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
}

fn plugin() -> &'static dyn Plugin {
    *PLUGIN.get().expect("a host loads the plugin before it calls it")
}

/// Turns a failure into a compiler error: one per process, however many modules it compiles.
pub(crate) unsafe fn guarded<T>(
    module: LLVMModuleRef,
    work: impl FnOnce(&dyn Plugin, Module) -> Result<T>,
) -> Option<T> {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    let module = unsafe { Module::from_raw(module) };
    let outcome = catch_unwind(AssertUnwindSafe(|| work(plugin(), module)));
    let report = |error| {
        if let Some(error) = guarded_alone(|plugin| plugin.intercept(module, error))
            && !REPORTED.swap(true, Ordering::Relaxed)
        {
            module.emit_error(&format!("auspex: {error:#}"));
        }
    };
    outcome.unwrap_or_else(|_| Err(anyhow!(INTERNAL))).map_err(report).ok()
}

/// For a callback that is given no module, and so has no way to raise an error.
pub(crate) fn guarded_alone<T>(work: impl FnOnce(&dyn Plugin) -> T) -> T {
    catch_unwind(AssertUnwindSafe(|| work(plugin()))).unwrap_or_else(|_| {
        eprintln!("error: auspex: {INTERNAL}");
        std::process::exit(1)
    })
}
