//! What the plugin knows about a parallel region, and how it may run it.

use super::{Config, Schedule};
use crate::fusion::graph::Graph;
use crate::schema::features;
use serde::{Deserialize, Serialize};

/// The whole of a share.
pub const WHOLE: i32 = 256;

// Shares are weighted by how often each instruction runs. An inner loop of unknown length counts 32.
features! {
    /// Worksharing loops in the region.
    loops,
    /// Barriers besides the one that ends the region.
    barriers,
    /// Reduction variables.
    reductions,
    /// The deepest nest of loops inside a worksharing loop.
    depth,
    /// Iterations of the longest worksharing loop if that is a constant, else 0.
    trips,
    /// Estimated work of one iteration, in quarter cycles.
    iteration_work,
    /// Estimated work of one pass through the busiest loop's own instructions.
    hot_work,
    /// Iterations of the busiest loop if that is a constant, else 0.
    hot_trips,
    /// Bytes loaded and stored for 256 units of work.
    bytes,
    /// Share of work in loads.
    loads,
    /// Share of work in stores.
    stores,
    /// Share of work in floating-point arithmetic.
    floats,
    /// Share of work in divisions and roots.
    divisions,
    /// Share of work in library calls.
    calls,
    /// Share of work in atomic updates.
    atomics,
    /// Share of work that depends on a condition.
    conditional,
    /// Share of work that depends on how far the loop has got.
    position_conditional,
    /// Share of work that depends on a remainder of the index.
    period_conditional,
    /// Share of work in loops that look vectorisable.
    vectorisable,
    /// Share of work in loops that wait on their previous iteration.
    chained,
    /// Share of work in inner loops of constant length.
    in_constant_loops,
    /// Share of work in inner loops that are as long in every iteration.
    in_even_loops,
    /// Share of work in inner loops that grow with the index.
    in_rising_loops,
    /// Share of work in inner loops that shrink with the index.
    in_falling_loops,
    /// Share of work in inner loops whose length follows a remainder of the index.
    in_periodic_loops,
    /// Share of work in inner loops whose length is loaded for each index.
    in_loaded_loops,
    /// Share of work in inner loops that may end before their bound.
    in_early_exit_loops,
    /// Share of work in inner loops or recursion of unknown length.
    in_unbounded_loops,
    /// The most loops in one nest whose lengths follow the index.
    skew_degree,
    /// Share of accesses that step by one element in their innermost loop.
    unit_accesses,
    /// Share of accesses that step farther.
    strided_accesses,
    /// Share of accesses whose address comes from memory or is irregular.
    indirect_accesses,
    /// Share of accesses that every iteration makes alike.
    shared_accesses,
    /// Share of stores whose neighbouring iterations write to the same cache line.
    adjacent_stores,
    /// Share of stores whose address comes from memory or is irregular.
    scattered_stores,
}

/// What plain code has shown to be safe. The default always is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowed {
    pub serial: bool,
    pub schedules: bool,
    pub smaller_teams: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// `FILE:FUNCTION#ORDINAL`, which joins it to its rows in a table of timings.
    pub name: String,
    pub graph: Graph,
    /// [`Features`], in order.
    pub features: Vec<i32>,
    /// The estimated work of one run in quarter cycles, where it is known when compiling.
    /// Otherwise the guard computes it at each run.
    pub work: Option<f64>,
    /// False if the real work may be any multiple of the estimate.
    pub work_is_bounded: bool,
    /// Whether all iterations do about the same work.
    pub is_balanced: bool,
    pub allowed: Allowed,
}

/// How to run a region at each amount of work.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// In rising order. The first whose bound is above the work applies.
    pub below: Vec<(f64, Config)>,
    pub otherwise: Config,
}

impl Region {
    /// Panics unless `name` is a field of [`Features`].
    pub fn feature(&self, name: &str) -> i32 {
        self.features[super::SCHEMA.index_of(name)]
    }
}

impl Allowed {
    pub fn includes(self, config: Config) -> bool {
        let schedule = match config.schedule {
            Schedule::Default => true,
            Schedule::Serial => self.serial,
            _ => self.schedules,
        };
        schedule && (config.team_divisor == 1 || self.smaller_teams)
    }
}

impl Plan {
    pub const fn always(config: Config) -> Plan {
        Plan { below: Vec::new(), otherwise: config }
    }

    pub fn at(&self, work: f64) -> Config {
        self.below.iter().find(|(bound, _)| work < *bound).map_or(self.otherwise, |step| step.1)
    }

    pub fn configs(&self) -> impl Iterator<Item = Config> {
        self.below.iter().map(|step| step.1).chain([self.otherwise])
    }
}
