//! What the rules must know of a build that IR does not say. LLVM's inliner has no way to ask the
//! host, so the start of a pipeline notes it.

use auspex_llvm::Host;

#[derive(Clone, Copy, Default)]
pub struct HostOptions {
    pub is_link: bool,
    pub has_function_sections: bool,
    pub forbids_outlining: bool,
    /// `-fsanitize=local-bounds`, which checks what inlining has brought into view.
    pub checks_bounds: bool,
}

impl HostOptions {
    pub fn of(host: &Host, is_link: bool) -> HostOptions {
        HostOptions {
            is_link,
            has_function_sections: host.has_function_sections(),
            forbids_outlining: host.forbids_outlining(),
            checks_bounds: host.added_passes().contains("BoundsCheckingPass"),
        }
    }
}
