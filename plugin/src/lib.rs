//! The Auspex pass plugin. Each layer uses only those after it:
//!
//!     entry -> effort -> size | machine | parallel -> session -> analysis

#![forbid(unsafe_code)]

mod analysis;
mod effort;
mod entry;
mod machine;
mod parallel;
mod session;
mod size;

auspex_llvm::export_plugin!(entry::Auspex);
