//! Mistakes that lose the gain without a word.
//!
//! A warning is plain text on standard error, which no `-Werror` or `--fatal-warnings` sees.

use crate::analysis::functions::is_optimised_for_size;
use crate::session::Session;
use auspex_llvm::Module;
use auspex_llvm::plugin::{Pipeline, Stage};
use auspex_policy::link::AWAITS_LINK;
use auspex_policy::settings::Effort;
use std::io::Write;

/// Once the module's functions have the attributes that they will be built under.
pub fn look(session: &Session, module: Module, pipeline: Pipeline) {
    let (settings, applies) = (session.settings(), || super::applies(session, module));
    unmark(module);
    // At the other efforts the bitcode must be stock's.
    if pipeline.awaits_link && !settings.leaves_all_to_the_link() && applies() {
        module.add_note("llvm.ident", AWAITS_LINK.as_bytes());
    }
    if session.environment.orders.as_ref().is_some_and(|orders| orders.trial.is_some()) {
        return;
    }
    let is_whole_program =
        pipeline.stage == Stage::FullLink && module.definitions().next().is_some();
    let has_openmp = || module.function(b"__kmpc_fork_call").is_some();
    if is_whole_program
        && settings.enables_size()
        && !module.definitions().any(is_optimised_for_size)
        && !has_openmp()
    {
        warn("nothing in this link was compiled with -Oz or -Os, as the size policies need");
    }
    let measures_object = pipeline.stage == Stage::Compile
        && !pipeline.awaits_link
        && settings.effort != Effort::Predict;
    if measures_object && settings.minimises_compressed && applies() {
        warn("AUSPEX_MINIMISE=compressed needs LTO; this compile minimises bytes");
    }
}

/// Before code is generated, as it is for an object that also carries bitcode.
pub fn unmark(module: Module) {
    module.drop_maker(AWAITS_LINK);
}

fn warn(text: &str) {
    let _ = writeln!(std::io::stderr(), "auspex: warning: {text}");
}
