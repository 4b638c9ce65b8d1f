//! Arguments that several commands take.

mod compiler;
pub mod listed;
mod ray;
mod selection;
mod system;

pub use compiler::CompilerOptions;
pub use selection::Selection;
pub use system::SystemOptions;

use auspex_policy::Policy;
use clap::builder::{PossibleValuesParser, TypedValueParser};

type Finder = fn(Option<&std::path::Path>) -> anyhow::Result<std::path::PathBuf>;
/// Only until every command is in `cli/`, where this module goes with them.
pub static FIND_PLUGIN: std::sync::OnceLock<Finder> = std::sync::OnceLock::new();

pub const EFFORTS: [&str; 3] = ["predict", "verify", "search"];

/// Parses the name of a size policy in the registry.
pub fn size_policy() -> impl TypedValueParser<Value = &'static Policy> {
    PossibleValuesParser::new(Policy::for_size().map(|policy| policy.name))
        .map(|name| Policy::named(&name).expect("it is one of the names"))
}
