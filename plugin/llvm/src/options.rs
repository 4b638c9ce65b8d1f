//! LLVM's global options, and the target machine's.

use std::ffi::c_int;

/// LLVM's `TargetMachine`, only ever seen behind a reference.
#[repr(C)]
pub struct Machine([u8; 0]);

/// An option that holds a value of ours until this is dropped. Every thread sees it.
pub struct Override(&'static str);

unsafe extern "C" {
    safe fn auspex_host_is_clang() -> bool;
    safe fn auspex_enable_ipra(machine: &Machine);
    fn auspex_option_occurrences(name: *const u8, length: usize) -> c_int;
    fn auspex_set_option(name: *const u8, length: usize, value: *const u8, value_length: usize);
}

/// Clang compiles on one thread.
pub fn host_is_clang() -> bool {
    auspex_host_is_clang()
}

fn occurrences(name: &str) -> c_int {
    unsafe { auspex_option_occurrences(name.as_ptr(), name.len()) }
}

pub fn is_set(name: &str) -> bool {
    occurrences(name) > 0
}

pub fn can_override(name: &str) -> bool {
    occurrences(name) == 0
}

impl Override {
    /// `None` where the option is not ours to change.
    pub fn new(name: &'static str, value: &str) -> Option<Override> {
        can_override(name).then(|| {
            unsafe { auspex_set_option(name.as_ptr(), name.len(), value.as_ptr(), value.len()) };
            Override(name)
        })
    }
}

impl Drop for Override {
    fn drop(&mut self) {
        unsafe { auspex_set_option(self.0.as_ptr(), self.0.len(), std::ptr::null(), 0) }
    }
}

impl Machine {
    pub fn enable_ipra(&self) {
        auspex_enable_ipra(self)
    }
}
