//! The `openmp` policy: threads, schedule and chunk for each parallel loop.

mod config;
pub mod inputs;
pub mod ladder;
pub mod permits;
pub mod profile;
mod region;
mod rule;
pub mod team;
mod tuner;
pub mod untrained;

pub use config::{Config, Schedule};
pub use profile::{Profile, Sample};
pub use region::{Allowed, Features, Plan, Region, WHOLE};
pub use rule::{break_even, work_threshold};
pub use tuner::Tuner;

use crate::schema::Schema;

/// The lines of its logs are [`Region`]s.
pub static SCHEMA: Schema = Schema {
    policy: "openmp",
    names: Features::NAMES,
    descriptions: Features::DESCRIPTIONS,
    headings: Features::HEADINGS,
    outputs: &[],
    actions: &[],
};
