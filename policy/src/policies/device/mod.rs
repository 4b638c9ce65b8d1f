//! The `device` policy: CPU or GPU for a kernel, by the bytes that it works on, how many of them must
//! be copied, and the work-group size.

pub mod advice;
mod advisor;
mod header;
pub mod inputs;
mod kept;
mod kernel;
pub mod model;
mod rule;
pub mod table;

pub use advisor::Advisor;
pub use kept::Kept;
pub use kernel::{COUNTS, Count, Counts, Features, Kernel, Length, Term};
pub use rule::{
    Device, GROUP_CLASSES, RUNGS, Rule, UNKNOWN_GROUP, group_class, rung_of, rung_start,
};

use crate::files::digest;
use crate::schema::Schema;

/// What a surveyed program calls a `target` region by.
pub fn region_id(source: &str, region: &str) -> u64 {
    let digest = digest(&[advice::file_name(source).as_bytes(), region.as_bytes()]);
    u64::from_str_radix(&digest[..15], 16).expect("a digest is hexadecimal") + 1
}

/// The lines of its logs are [`Kernel`]s.
pub static SCHEMA: Schema = Schema {
    policy: "device",
    names: Features::NAMES,
    descriptions: Features::DESCRIPTIONS,
    headings: Features::HEADINGS,
    outputs: &[],
    actions: &[],
};
