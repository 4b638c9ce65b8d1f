//! What the rules must know of a build that IR does not say. LLVM's inliner has no way to ask the
//! host, so the first pass of a pipeline notes it.

use crate::llvm::{Host, Module};
use std::cell::Cell;

#[derive(Clone, Copy, Default)]
struct Options {
    has_function_sections: bool,
    forbids_outlining: bool,
    checks_bounds: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Build {
    pub is_bare: bool,
    pub has_sections: bool,
    pub has_function_sections: bool,
    /// At `-Oz`, nothing can count on a function's code staying in its section.
    pub may_outline: bool,
    /// `-fsanitize=local-bounds`, which checks what inlining has brought into view.
    pub checks_bounds: bool,
}

thread_local! {
    static OPTIONS: Cell<Options> = Cell::default();
}

impl Build {
    pub fn note(host: &Host) {
        OPTIONS.set(Options {
            has_function_sections: host.has_function_sections(),
            forbids_outlining: host.forbids_outlining(),
            checks_bounds: host.added_passes().contains("BoundsCheckingPass"),
        });
    }

    pub fn of(module: Module) -> Build {
        let (options, triple) = (OPTIONS.get(), module.triple());
        Build {
            is_bare: is_bare(module),
            has_sections: !triple.starts_with("wasm"),
            has_function_sections: options.has_function_sections,
            may_outline: !options.forbids_outlining && !triple.starts_with("thumbv6m"),
            checks_bounds: options.checks_bounds,
        }
    }
}

/// Whether the code runs without an operating system.
pub fn is_bare(module: Module) -> bool {
    let triple = module.triple();
    !["wasm", "linux", "bsd"].iter().any(|word| triple.contains(word))
}
