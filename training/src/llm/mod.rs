//! A language model proposes passes, emulates them or lifts assembly, and the compiler judges its
//! replies. The tasks are those of LLM Compiler (arXiv 2407.02524).

mod certificates;
pub mod client;
pub mod dataset;
pub mod emulate;
mod endpoint;
pub mod lift;
mod passes;
pub mod questions;
mod replies;
mod request;
mod response;
mod retry;
mod sandbox;
mod search;
mod text;
mod trials;
mod truncation;
pub mod tune;
mod unit;
pub mod winners;

/// The same few cases in every run of a property test.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
