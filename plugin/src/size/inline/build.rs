//! What the rules must know of the build that a module is part of.

use crate::analysis::functions::{is_bare, is_for, triple};
use crate::session::Session;
use auspex_llvm::Module;
use auspex_policy::target::{Architecture, Triple};

#[derive(Clone, Copy, Default)]
pub struct Build {
    pub is_bare: bool,
    pub has_sections: bool,
    pub has_function_sections: bool,
    /// At `-Oz`, nothing can count on a function's code staying in its section.
    pub may_outline: bool,
}

impl Build {
    pub fn of(session: &Session, module: Module) -> Build {
        let options = session.host_options;
        Build {
            is_bare: is_bare(module),
            has_sections: !is_for(module, Architecture::Wasm),
            has_function_sections: options.has_function_sections,
            may_outline: !options.forbids_outlining
                && (session.is_placed_alike || !triple(module).is_some_and(Triple::is_thumb1)),
        }
    }
}
