//! What the host was told about where code goes, which IR does not say.

use super::Host;

unsafe extern "C" {
    safe fn auspex_host_has_function_sections(host: &Host) -> bool;
    safe fn auspex_host_forbids_outlining() -> bool;
}

impl Host {
    /// `-ffunction-sections`, which lld and rustc always use.
    pub fn has_function_sections(&self) -> bool {
        auspex_host_has_function_sections(self)
    }

    /// `-mno-outline`.
    pub fn forbids_outlining(&self) -> bool {
        auspex_host_forbids_outlining()
    }
}
