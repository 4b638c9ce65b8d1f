//! Everything about a policy that needs no LLVM: its schema, its model, who decides, and the log.
//! The plugin and the trainer share this crate, so they cannot disagree about any of those.

#![forbid(unsafe_code)]

pub mod bisect;
pub mod check;
pub mod decider;
pub mod demangle;
pub mod diagnostics;
mod exactness;
pub mod files;
pub mod format;
pub mod frozen;
pub mod fusion;
pub mod link;
mod lists;
pub mod load;
pub mod log;
pub mod machine;
pub mod model;
pub mod models;
pub mod network;
mod onnx;
pub mod patterns;
pub mod policies;
pub mod random;
pub mod replay;
pub mod scales;
pub mod schema;
pub mod search;
pub mod settings;
pub mod signature;
pub mod sizes;
pub mod table;
pub mod target;
pub mod timings;

pub use policies::*;

/// The major version of LLVM that Auspex is built for. Corpora, logs and models record it.
pub const LLVM_VERSION: &str = include_str!("../../llvm-version.txt").trim_ascii();
