//! What a few runs say about a region. None of them needs root.

use super::{Config, Pages};
use std::collections::BTreeMap;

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Profile {
    /// Of one call, in the default way.
    pub time: f64,
    /// Of each probe that ran, over the default.
    pub speedups: [Option<f64>; PROBES],
}

impl Profile {
    pub fn of(times: &BTreeMap<Config, f64>, default: Config) -> Option<Profile> {
        let time = *times.get(&default)?;
        Some(Profile { time, speedups: probes(default).map(|it| Some(time / times.get(&it)?)) })
    }

    /// What the default run alone would have told.
    pub fn without_probes(self) -> Profile {
        Profile { speedups: [None; PROBES], ..self }
    }

    pub fn measured(&self, config: Config, default: Config) -> Option<f64> {
        self.speedups[probes(default).iter().position(|&probe| probe == config)?]
    }
}
