//! What one ordinary run says about a region, and what a few more add. None of them needs root.

use super::timings::Row;
use super::{Config, Pages, Region};
use crate::timings::recording::Measures;

pub const PROBES: usize = 3;

/// One node alone, two threads on each core, and interleaved pages.
pub fn probes(default: Config) -> [Config; PROBES] {
    let threads = (default.threads / default.nodes).max(1);
    [
        Config { threads, nodes: 1, page_nodes: 1, ..default },
        Config { threads: 2 * default.threads, ..default },
        Config { pages: Pages::Balanced, ..default },
    ]
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Profile {
    /// Of one call, in the default way.
    pub time: f64,
    /// Of each probe that ran, over the default.
    pub speedups: [Option<f64>; PROBES],
    /// These three are of the default's run.
    pub calls: f64,
    pub threads: u32,
    pub seen: Measures,
}

impl Profile {
    pub fn of(row: &Row, default: Config) -> Option<Profile> {
        let time = *row.times.get(&default)?;
        let speedups = probes(default).map(|it| Some(time / row.times.get(&it)?));
        Some(Profile { time, speedups, calls: row.calls, threads: default.threads, seen: row.seen })
    }

    /// With the barriers that the code suggests, if none were counted.
    pub fn completed_by(mut self, region: &Region) -> Profile {
        self.seen.barriers = self.seen.barriers.or(Some(region.estimated_barriers()));
        self
    }

    /// The octaves of nanoseconds from one wait for the whole team to the next. A long region with
    /// many barriers behaves like many short ones.
    pub fn pace(&self) -> f64 {
        libm::log2(self.time / (1.0 + self.seen.barriers.unwrap_or_default()))
    }

    /// What the default run alone would have told.
    pub fn without_probes(self) -> Profile {
        Profile { speedups: [None; PROBES], ..self }
    }

    pub fn measured(&self, config: Config, default: Config) -> Option<f64> {
        self.speedups[probes(default).iter().position(|&probe| probe == config)?]
    }
}
