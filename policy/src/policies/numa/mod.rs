//! The `numa` policy: threads, nodes, mapping, page placement and prefetchers, as advice.

pub mod advice;
mod advisor;
mod config;
pub mod inputs;
mod menu;
mod profile;
pub mod region;
pub mod timings;

pub use advisor::{Advisor, Forecast, best_for_all};
pub use config::{ALL_PREFETCHERS, Config, Mapping, Pages, counted};
pub use menu::{Calibration, Evidence, Menu, Origin};
pub use profile::{PROBES, Profile, probes};
pub use region::{Features, Region};

use crate::schema::Schema;

/// The lines of its logs are [`Region`]s.
pub static SCHEMA: Schema = Schema {
    policy: "numa",
    revision: 1,
    names: region::FEATURE_NAMES,
    descriptions: region::FEATURE_DESCRIPTIONS,
    outputs: &[],
    embedded_model: include_bytes!("../../../models/numa.onnx"),
};
