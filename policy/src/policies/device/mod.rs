//! The `device` policy: CPU or GPU for a kernel, by the bytes transferred and the work-group size.

pub mod advice;
mod advisor;
mod header;
pub mod inputs;
mod kernel;
pub mod model;
mod rule;
pub mod table;

pub use advisor::Advisor;
pub use kernel::{COUNTS, Count, Counts, Features, Kernel, Length, Term};
pub use rule::{
    Device, GROUP_CLASSES, RUNGS, Rule, UNKNOWN_GROUP, group_class, rung_of, rung_start,
};

use crate::schema::Schema;

/// The lines of its logs are [`Kernel`]s.
pub static SCHEMA: Schema = Schema {
    policy: "device",
    names: Features::NAMES,
    descriptions: Features::DESCRIPTIONS,
    headings: Features::HEADINGS,
    outputs: &[],
    actions: &[],
};
