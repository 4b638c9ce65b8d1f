//! The `numa` policy: threads, nodes, mapping, page placement and prefetchers, as advice.

pub mod advice;
mod advisor;
mod config;
mod forecast;
pub mod inputs;
mod menu;
mod profile;
pub mod region;
pub mod timings;

pub use advisor::Advisor;
pub use config::{ALL_PREFETCHERS, Config, Mapping, Pages, counted};
pub use forecast::{Forecast, best_for_all};
pub use menu::{Calibration, Evidence, Menu, Origin, PACES};
pub use profile::{PROBES, Profile, probes};
pub use region::{Features, Region};

use crate::schema::Schema;

/// The lines of its logs are [`Region`]s.
pub static SCHEMA: Schema = Schema {
    policy: "numa",
    names: Features::NAMES,
    descriptions: Features::DESCRIPTIONS,
    headings: Features::HEADINGS,
    outputs: &[],
    actions: &[],
};
