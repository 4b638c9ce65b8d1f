//! A language model proposes passes, emulates them or lifts assembly, and the compiler judges its
//! replies. The tasks are those of LLM Compiler (arXiv 2407.02524).

pub mod client;
pub mod dataset;
pub mod emulate;
mod endpoint;
pub mod lift;
mod passes;
pub mod questions;
mod replies;
mod sandbox;
mod search;
mod text;
mod trials;
pub mod tune;
mod unit;
pub mod winners;
