//! The `merge` policy.

use crate::chooser::Chooser;
use crate::llvm::Module;
use anyhow::Result;

/// Whether the module changed.
pub fn run(_module: Module, _chooser: &mut Chooser) -> Result<bool> {
    Ok(false)
}
