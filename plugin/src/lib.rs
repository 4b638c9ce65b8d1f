//! The Auspex pass plugin: the only crate that sees LLVM.

#![deny(unsafe_code)]

mod environment;
mod inline;
#[allow(unsafe_code)]
mod llvm;
