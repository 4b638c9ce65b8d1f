//! What libomp spends on one run of a region.

use super::memory::line_ns;
use super::{Sharing, Workload};
use auspex_policy::machine::Machine;
use auspex_policy::openmp::team::Team;

/// In forks.
const REDUCTION: f64 = 0.15;
/// The least that each competing thread adds to a chunk: one locked addition on the counter.
const HANDOFF_NS: f64 = 10.0;

impl Workload {
    pub(super) fn runtime_ns(&self, machine: &Machine, sharing: Sharing, threads: u32) -> f64 {
        let team = Team::of(machine, threads);
        let dispatching =
            sharing.dispatches(self.iterations.trips, threads).map_or(0.0, |chunks| {
                let start = machine.dispatch_start_ns * team.fork_ns() / machine.fork_ns;
                start + (chunks - 1.0) * chunk_ns(machine, sharing, threads)
            });
        team.fork_ns() * (1.0 + REDUCTION * f64::from(self.has_reduction))
            + self.barriers * team.barrier_ns()
            + self.switches * team.resize_ns()
            + self.loops * dispatching
    }
}

/// The machine's file has the cost while all cores compete for the counter.
fn chunk_ns(machine: &Machine, sharing: Sharing, threads: u32) -> f64 {
    let (cores, threads) = (f64::from(machine.cores), f64::from(threads));
    let handoff_ns = HANDOFF_NS.min(machine.dispatch_ns / cores);
    // A guided chunk is claimed by compare-and-swap, and a thread that loses fetches the line again.
    let retries =
        if matches!(sharing, Sharing::Guided(_)) { (threads - 2.0).max(0.0) } else { 0.0 };
    machine.dispatch_ns - handoff_ns * (cores - threads) + retries * line_ns(machine)
}
