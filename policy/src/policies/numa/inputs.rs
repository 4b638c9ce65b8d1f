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
/// The hybrid model: for the default, the score that the probes would add to what the query knows.
pub const PROFILE_GAIN: usize = 1;

const QUERY: [&str; 40] = [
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
    "pace",
    "waits_often",
    "waits_often_if_fewer_nodes",
    "has_threads",
    "idle_share",
    "imbalance",
    "trips_per_thread",
    "calls",
    "parallel_faults",
    "has_footprint",
    "footprint",
    "has_counters",
    "miss_rate",
    "instructions_per_cycle",
    "has_remote_reads",
    "remote_share",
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

/// So many octaves from a typical amount make a unit.
fn near(amount: f64, typical: f64, octaves: f64) -> f64 {
    (libm::log2((amount / typical).max(1e-9)) / octaves).clamp(-2.0, 2.0)
}

fn about_threads(profile: &Profile) -> Option<[f64; 6]> {
    let (seen, threads) = (profile.seen, f64::from(profile.threads));
    let busy_ns = seen.busy_ns?.max(1.0) / threads;
    let trips = seen.trips.filter(|&trips| trips > 0.0);
    Some([
        1.0,
        2.0 * (1.0 - busy_ns / profile.time).max(0.0),
        seen.slowest_ns.map_or(0.0, |ns| near(ns, busy_ns, 1.0)),
        trips.map_or(0.0, |trips| near(trips / threads, 16.0, 4.0).min(0.0)),
        near(profile.calls, 32.0, 5.0),
        seen.parallel_fault_percent.map_or(0.0, |percent| percent.min(100.0) / 50.0 - 1.0),
    ])
}

/// A flag comes before each group, as a kernel may allow any of them or none.
fn about_memory(profile: &Profile) -> Vec<f64> {
    let (seen, threads) = (profile.seen, f64::from(profile.threads));
    let footprint = seen.footprint.map(|bytes| [1.0, near(bytes / threads, 2e6, 3.0)]);
    let counters = || {
        let misses_per_ns = seen.cache_misses? / threads / profile.time;
        Some([
            1.0,
            near(misses_per_ns, 0.005, 3.0),
            near(seen.instructions? / seen.cycles?, 1.0, 1.5),
        ])
    };
    let remote = || Some([1.0, 2.0 * (seen.remote_reads? / seen.cache_misses?.max(1.0)).min(1.0)]);
    [
        &footprint.unwrap_or_default()[..],
        &counters().unwrap_or_default(),
        &remote().unwrap_or_default(),
    ]
    .concat()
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
        let waits_often = ((18.0 - profile.pace()) / 2.0).clamp(0.0, 2.0);
        let if_fewer_nodes = waits_often * f64::from(config.nodes < default.nodes);
        values.extend([(profile.pace() - 19.0) / 4.0, waits_often, if_fewer_nodes]);
        values.extend(about_threads(profile).unwrap_or_default());
        values.extend(about_memory(profile));
    }
    values.resize(QUERY.len(), 0.0);
    values.into_iter().map(input).collect()
}
