//! What a team of any size costs and can reach on a machine, from the teams that its file timed.

use super::{Region, WHOLE};
use crate::machine::{Machine, TimedTeam};

/// The part of a fork that the first thread does alone, and that a barrier lacks, as a share of
/// a pair's fork. `lab/tables/openmp-16-cores.csv` has 0.9 of 2.6 microseconds.
const LONE_SHARE: f64 = 0.37;
/// Past saturation, more streams only evict each other's DRAM rows and cache lines. Where no
/// smaller team was timed, bandwidth is assumed to fall as this power of the threads: by a tenth
/// for each doubling.
const CROWDING: f64 = 0.15;
/// A deep nest in which more than this share of accesses is common to all iterations goes over
/// the same data many times, as a product of matrices does.
const REUSING_SHARE: f64 = 0.125;

#[derive(Clone, Copy)]
pub struct Team<'a> {
    machine: &'a Machine,
    pub threads: u32,
}

/// The bytes that a run touches once each, which come from memory if no cache holds them.
pub fn streamed_bytes(region: &Region, work: f64) -> f64 {
    let share = |name| f64::from(region.feature(name).max(0)) / f64::from(WHOLE);
    let shared = share("shared_accesses").min(1.0);
    let reuses = region.feature("depth") > 1 && shared > REUSING_SHARE;
    if reuses { 0.0 } else { work * share("bytes") * (1.0 - shared) }
}

impl<'a> Team<'a> {
    pub fn of(machine: &'a Machine, threads: u32) -> Team<'a> {
        Team { machine, threads: threads.clamp(1, machine.cores) }
    }

    /// libomp's barriers are trees, so the cost grows with the logarithm of the threads.
    pub fn fork_ns(self) -> f64 {
        let Machine { pair_fork_ns, fork_ns, .. } = *self.machine;
        self.between((2, pair_fork_ns), fork_ns, |team| team.fork_ns)
    }

    pub fn barrier_ns(self) -> f64 {
        self.fork_ns() - LONE_SHARE * self.machine.pair_fork_ns.min(self.fork_ns())
    }

    /// To this team from all cores, and back. libomp frees and fetches the threads one by one.
    pub fn resize_ns(self) -> f64 {
        let idle_share = 1.0 - f64::from(self.threads) / f64::from(self.machine.cores);
        self.machine.resize_ns * 2.0 * idle_share
    }

    /// In bytes a nanosecond.
    pub fn bandwidth(self) -> f64 {
        let Machine { core_bandwidth, bandwidth, cores, .. } = *self.machine;
        if !self.machine.teams.is_empty() {
            let log = |team: &TimedTeam| libm::log(team.bandwidth);
            return libm::exp(self.between(
                (1, libm::log(core_bandwidth)),
                libm::log(bandwidth),
                log,
            ));
        }
        let (threads, cores) = (f64::from(self.threads), f64::from(cores));
        let unsaturated = threads * core_bandwidth.max(bandwidth / cores);
        unsaturated.min(bandwidth * libm::pow(cores / threads, CROWDING))
    }

    pub fn private_cache_bytes(self) -> f64 {
        self.machine.l2_bytes as f64 * f64::from(self.threads)
    }

    /// The system spreads unbound threads over the instances of L3.
    pub fn cache_bytes(self) -> f64 {
        let instances = self.machine.l3_count.unwrap_or(self.machine.numa_nodes).min(self.threads);
        self.private_cache_bytes() + self.machine.l3_bytes as f64 * f64::from(instances)
    }

    /// To stream those of `bytes` that its caches do not hold.
    pub fn memory_ns(self, bytes: f64) -> f64 {
        (bytes - self.cache_bytes()).max(0.0) / self.bandwidth()
    }

    /// Linear in the logarithm of the threads, between the nearest teams whose value is known.
    fn between(self, least: (u32, f64), on_all: f64, value: impl Fn(&TimedTeam) -> f64) -> f64 {
        let cores = self.machine.cores;
        if self.threads == cores {
            return on_all;
        }
        let timed = self.machine.teams.iter().filter(|team| team.threads < cores);
        let known = || timed.clone().map(|team| (team.threads, value(team)));
        let low = known().rfind(|team| team.0 <= self.threads).unwrap_or(least);
        let high = known().find(|team| team.0 > self.threads).unwrap_or((cores, on_all));
        if self.threads <= low.0 {
            return low.1;
        }
        let span = |threads: u32| libm::log(f64::from(threads) / f64::from(low.0));
        low.1 + (high.1 - low.1) * span(self.threads) / span(high.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine() -> Machine {
        let mut machine = Machine::generic();
        (machine.cores, machine.pair_fork_ns, machine.fork_ns) = (64, 1000.0, 6000.0);
        (machine.core_bandwidth, machine.bandwidth) = (10.0, 100.0);
        machine
    }

    fn rounded(machine: &Machine, value: fn(Team) -> f64) -> [f64; 4] {
        [1, 4, 16, 64].map(|threads| value(Team::of(machine, threads)).round())
    }

    #[test]
    fn untimed_teams_fork_as_a_tree_and_saturate_the_memory() {
        assert_eq!(rounded(&machine(), |it| it.fork_ns()), [1000.0, 2000.0, 4000.0, 6000.0]);
        assert_eq!(rounded(&machine(), |it| it.bandwidth()), [10.0, 40.0, 123.0, 100.0]);
    }

    #[test]
    fn a_timed_team_overrules_what_is_assumed() {
        let mut packed = machine();
        packed.teams = vec![TimedTeam { threads: 16, fork_ns: 1600.0, bandwidth: 40.0 }];
        assert_eq!(rounded(&packed, |it| it.fork_ns()), [1000.0, 1200.0, 1600.0, 6000.0]);
        assert_eq!(rounded(&packed, |it| it.bandwidth()), [10.0, 20.0, 40.0, 100.0]);
    }
}
