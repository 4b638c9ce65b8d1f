//! The Auspex pass plugin: the only crate that sees LLVM.

#![deny(unsafe_code)]

mod advisor;
mod bisect;
mod chooser;
mod device;
mod effort;
mod environment;
mod exclusion;
mod export;
mod flow;
mod graph;
mod helpers;
mod inline;
#[allow(unsafe_code)]
mod llvm;
mod logbook;
mod merge;
mod needs;
mod numa;
mod openmp;
mod run;
mod targets;
mod tune;
