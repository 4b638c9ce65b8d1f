//! Corpora: pre-optimisation bitcode, with the flags that finish compiling it.
//!
//! [`extract`] makes one from a user's build, [`build_standard`] from pinned public sources, and
//! [`Corpus::open`] reads either. Its layout is MLGO's; see `docs/reference/corpus.md`.

#![forbid(unsafe_code)]

mod bitcode;
mod cc1;
pub mod command;
mod corpus;
mod driver;
mod extract;
mod gcc;
mod layout;
mod memo;
mod mlgo;
mod options;
pub mod process;
pub mod progress;
pub mod response_files;
mod side_outputs;
mod standard;
pub mod thinlto;
mod tools;

pub use auspex_policy::LLVM_VERSION;
pub use cc1::{INPUT_FILES, back_end_flags};
pub use corpus::{Corpus, Extraction, Module, Project, Split};
pub use driver::known_to_clang;
pub use extract::{extract, extract_with_lines};
pub use side_outputs::without_side_outputs;
pub use standard::{build_standard, fetch_source};
pub use tools::llvm_tool;
