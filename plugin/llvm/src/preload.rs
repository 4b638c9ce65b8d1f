//! `wasm-ld` has no option to load a plugin, but LLVM's LTO loads those that its configuration
//! lists. Under `LD_PRELOAD` this library stands in for the constructor that takes that
//! configuration, and lists itself. Loaded in any other way, it comes after LLVM and is not called.

use crate::Host;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

type Constructor = unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_void, c_uint, c_int);

const RTLD_NEXT: isize = -1;

unsafe extern "C" {
    fn dlsym(handle: isize, name: *const c_char) -> Option<Constructor>;
    fn auspex_add_to_link(config: *mut c_void, path: *const u8, length: usize);
}

/// `llvm::lto::LTO::LTO(Config, ThinBackend, unsigned, LTOKind)`, whose classes go by address.
#[doc(hidden)]
#[macro_export]
macro_rules! lto_constructor {
    () => {
        "_ZN4llvm3lto3LTOC1ENS0_6ConfigENS0_11ThinBackendEjNS1_7LTOKindE"
    };
}

/// # Safety
///
/// The arguments must be those of a call to LLVM's constructor.
#[doc(hidden)]
pub unsafe fn construct(
    [this, config, backend]: [*mut c_void; 3],
    partitions: c_uint,
    kind: c_int,
) {
    let name = CStr::from_bytes_with_nul(concat!(lto_constructor!(), "\0").as_bytes());
    let real = unsafe { dlsym(RTLD_NEXT, name.expect("it ends in zero").as_ptr()) };
    let file = Host::plugin_file();
    let path = file.as_os_str().as_encoded_bytes();
    unsafe {
        auspex_add_to_link(config, path.as_ptr(), path.len());
        real.expect("the caller was linked against it")(this, config, backend, partitions, kind)
    }
}
