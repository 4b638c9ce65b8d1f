//! The patterns of `AUSPEX_EXCLUDE` and `AUSPEX_EXCLUDE_FILES`: lists, with `*` and `?`.
//!
//! A compile sees one file, so it cannot tell that a pattern matches nothing in the whole build.
//! A list is therefore read however it is separated, and what could never match is refused.

mod files;
mod functions;

pub use files::Files;
pub use functions::{Functions, demangled, pattern_for};
