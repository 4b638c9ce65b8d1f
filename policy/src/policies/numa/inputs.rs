//! What the model is told about a region, a configuration and a profile, and what it answers.

use super::{Config, Features, Mapping, Pages, Profile, Region, SCHEMA};
use crate::fusion::{Design, input};
use crate::signature::owned;
use anyhow::Result;

/// Without a profile it is the static model, and with one the dynamic model.
pub static DESIGN: Design = Design {
    schema: &SCHEMA,
    facts: Features::NAMES.len(),
    fact_names: || owned(Features::NAMES),
    query: &QUERY,
    outputs: 2,
    output_names: || owned(&["speedup", "profile_gain"]),
};

/// The output that is the configuration's [`score`].
pub const SPEEDUP: usize = 0;
/// The hybrid model: for the default and no profile, the score that a profile would add.
pub const PROFILE_GAIN: usize = 1;

const QUERY: [&str; 24] = [
    "fewer_nodes",
    "page_nodes_over_nodes",
    "threads",
    "cores",
    "shares_cores",
    "is_scattered",
    "l2_streamer_off",
    "l2_adjacent_off",
    "l1_next_line_off",
    "l1_stride_off",
    "is_balanced",
    "is_first_touch",
    "has_profile",
    "time",
    "is_short",
    "has_one_node",
    "one_node",
    "one_node_if_alike",
    "has_hyperthreads",
    "hyperthreads",
    "hyperthreads_if_alike",
    "has_balanced",
    "balanced",
    "balanced_if_alike",
];

/// Log speedups below about this count linearly in a score, so that one collapse does not outweigh
/// many small gains.
const LINEAR_RANGE: f64 = 0.2;
/// Far beyond any real speedup, and keeps bad weights from giving an infinite one.
const MAX_SCORE: f64 = 4.0;

pub fn score(speedup: f64) -> f64 {
    libm::asinh(libm::log(speedup) / LINEAR_RANGE)
}

pub fn speedup(score: f64) -> f64 {
    libm::exp(LINEAR_RANGE * libm::sinh(score.clamp(-MAX_SCORE, MAX_SCORE)))
}

/// A typical value of a feature, and a typical distance from it.
fn scale(name: &str) -> (f64, f64) {
    match name {
        "instructions" => (52.0, 16.0),
        "work" | "work_between_barriers" => (176.0, 48.0),
        "depth" | "unknown_depth" => (14.0, 8.0),
        "loops" => (1.0, 8.0),
        "loops_around" => (1.0, 1.5),
        "siblings" => (8.0, 16.0),
        "arrays" => (16.0, 12.0),
        "bytes" => (48.0, 16.0),
        "trips" | "global_size" => (0.0, 128.0),
        "unit_accesses" => (160.0, 128.0),
        _ => (0.0, 96.0),
    }
}

pub fn facts(region: &Region) -> Result<Vec<f32>> {
    SCHEMA.check_features(&region.name, &region.features)?;
    let fact = |(name, &value): (&&str, &i32)| {
        let (typical, spread) = scale(name);
        input(((f64::from(value) - typical) / spread).clamp(-2.0, 2.0))
    };
    Ok(Features::NAMES.iter().zip(&region.features).map(fact).collect())
}

/// Everything is relative to the machine's `default`, so it means the same on another machine.
pub fn query(config: Config, default: Config, profile: Option<&Profile>) -> Vec<f32> {
    let octaves = |count: u32, over: u32| libm::log2(f64::from(count) / f64::from(over));
    let threads = octaves(config.threads, default.threads);
    let shares_cores = config.hyperthreads || config.load(default) > 1.0;
    let is_off = |bit: u8| f64::from(config.prefetchers >> bit & 1);
    let is_balanced = config.pages == Pages::Balanced && config.page_nodes > 1;
    let mut values = vec![
        octaves(default.nodes, config.nodes),
        octaves(config.page_nodes, config.nodes),
        threads,
        threads - f64::from(shares_cores),
        f64::from(shares_cores),
        f64::from(config.mapping == Mapping::Scatter),
        is_off(0),
        is_off(1),
        is_off(2),
        is_off(3),
        f64::from(is_balanced),
        f64::from(config.pages == Pages::FirstTouch),
    ];
    if let Some(profile) = profile {
        let time = libm::log2(profile.time);
        values.extend([1.0, (time - 19.0) / 5.0, ((18.0 - time) / 2.0).clamp(0.0, 2.0)]);
        let is_alike = [config.nodes < default.nodes, threads > 0.0, is_balanced];
        for (speedup, is_alike) in profile.speedups.into_iter().zip(is_alike) {
            let seen = speedup.map_or(0.0, score);
            values.extend([speedup.is_some().into(), seen / 2.0, seen * f64::from(is_alike)]);
        }
    }
    values.resize(QUERY.len(), 0.0);
    values.into_iter().map(input).collect()
}
