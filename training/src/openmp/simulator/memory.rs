//! Where a loop's data are, and what it costs to bring them to the thread that needs them.

use super::{Sharing, Workload};
use auspex_policy::machine::Machine;
use auspex_policy::openmp::team::Team;

/// A line that goes from one core's cache to another's. Each chunk of a cyclic `triad` costs about
/// this in `lab/tables/openmp-16-cores.csv`.
const LINE_NS: f64 = 100.0;
/// Another node's memory and caches are this many times as far, as ACPI's tables usually say.
const REMOTE: f64 = 2.0;
/// A core reads this many times as fast from another cache as from memory.
const CACHE_SPEEDUP: f64 = 2.0;

#[derive(Clone, Default)]
pub struct Data {
    /// The bytes that a run touches once each.
    pub streamed_bytes: f64,
    pub is_written: bool,
    /// The share of the serial time that was spent waiting for them.
    pub stalled_share: f64,
    /// The [`Data::misses`] of that serial run.
    pub serial_misses: f64,
}

/// How far the mean line is, if it may be on any node.
pub fn distance(machine: &Machine) -> f64 {
    1.0 + (REMOTE - 1.0) * (1.0 - 1.0 / f64::from(machine.numa_nodes))
}

pub fn line_ns(machine: &Machine) -> f64 {
    LINE_NS * distance(machine)
}

impl Data {
    fn share_beyond(&self, cache_bytes: f64) -> f64 {
        (1.0 - cache_bytes / self.streamed_bytes.max(1.0)).max(0.0)
    }

    /// The time that the mean byte takes to arrive, where one from memory takes 1.
    pub fn misses(&self, team: Team) -> f64 {
        let from_memory = self.share_beyond(team.cache_bytes());
        from_memory + (self.share_beyond(team.private_cache_bytes()) - from_memory) / CACHE_SPEEDUP
    }

    /// What is left of the serial time with the private caches of a whole team. What memory adds to
    /// a miss there is left to [`Workload::streaming_ns`], which knows the bandwidth.
    pub(super) fn relief(&self, team: Team) -> f64 {
        if self.serial_misses == 0.0 {
            return 1.0;
        }
        let misses = self.share_beyond(team.private_cache_bytes()) / CACHE_SPEEDUP;
        1.0 - self.stalled_share * (1.0 - misses / self.serial_misses).max(0.0)
    }
}

impl Workload {
    /// The least that the memory allows. Pages lie with the blocks that touched them first.
    pub(super) fn streaming_ns(&self, machine: &Machine, sharing: Sharing, busy: Team) -> f64 {
        let distance = if sharing == Sharing::Blocks { 1.0 } else { distance(machine) };
        busy.memory_ns(self.data.streamed_bytes) * distance
    }

    /// What one thread waits for lines that are in the others' caches.
    pub(super) fn moving_ns(&self, machine: &Machine, sharing: Sharing, busy: Team) -> f64 {
        let (data, threads) = (&self.data, f64::from(busy.threads));
        let strays = match sharing {
            Sharing::Blocks if busy.threads == machine.cores => 0.0,
            // The same thread gets the same iterations as in this loop's last run.
            Sharing::Blocks | Sharing::Cyclic(_) => self.switches,
            Sharing::Dynamic(_) | Sharing::Guided(_) => 1.0,
        };
        let own_bytes = data.streamed_bytes.min(busy.private_cache_bytes()) / threads;
        let fetching =
            strays * own_bytes * distance(machine) / (CACHE_SPEEDUP * machine.core_bandwidth);
        // Neighbours share the line at each end of a chunk, and the prefetchers start anew there.
        let ends = self.loops * sharing.chunks(self.iterations.trips, busy.threads);
        let sharing_lines = f64::from(data.is_written) * ends * line_ns(machine);
        (fetching + sharing_lines) * (1.0 - 1.0 / threads)
    }
}
