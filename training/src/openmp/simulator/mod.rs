//! The time of a measured loop on a machine that was not measured.
//!
//! A run costs what libomp spends on it (`runtime`), plus the share of the work that the busiest
//! thread gets (`sharing`). The work takes its serial time, slowed by contention as measured
//! (`calibration`), and changed by where its data are (`memory`).

mod calibration;
pub mod machines;
mod memory;
mod runtime;
mod sharing;

pub use calibration::{calibrate, uncalibrated};
pub use memory::Data;
pub use sharing::{Iterations, Sharing};

use auspex_policy::machine::Machine;
use auspex_policy::openmp::Schedule;
use auspex_policy::openmp::team::Team;

/// Atomic updates queue for the few lines that they share, so threads past the most that were
/// measured are taken to gain nothing.
const MAX_CONTENDERS: f64 = 16.0;

/// One region at one size.
#[derive(Clone)]
pub struct Workload {
    pub serial_ns: f64,
    pub iterations: Iterations,
    /// Trips grow as the work to this power.
    pub trip_growth: f64,
    pub loops: f64,
    pub barriers: f64,
    pub has_reduction: bool,
    pub has_atomics: bool,
    pub data: Data,
    /// The share of its runs that follow a region with the default's team and blocks. If it has
    /// others, those runs pay for resizing the team and for fetching their data.
    pub switches: f64,
    /// How much longer the same work takes when two threads share it.
    pub contention: f64,
    /// By [`Schedule`], the measured time of the work over the simulated one.
    pub residuals: [f64; Schedule::ALL.len()],
}

impl Workload {
    /// With nothing known but its serial time and its iterations.
    pub fn plain(serial_ns: f64, iterations: Iterations) -> Workload {
        Workload {
            serial_ns,
            iterations,
            trip_growth: 1.0,
            loops: 1.0,
            barriers: 0.0,
            has_reduction: false,
            has_atomics: false,
            data: Data::default(),
            switches: 0.0,
            contention: 1.0,
            residuals: [1.0; Schedule::ALL.len()],
        }
    }

    /// With `factor` times the work.
    pub fn grown(&self, factor: f64) -> Workload {
        let mut grown = self.clone();
        grown.serial_ns *= factor;
        grown.data.streamed_bytes *= factor;
        grown.iterations.trips =
            (self.iterations.trips * libm::pow(factor, self.trip_growth)).round().max(1.0);
        grown
    }

    /// So many times over in one region, with a barrier after each time but the last.
    pub fn repeated(&self, times: f64) -> Workload {
        let mut repeated = self.clone();
        repeated.serial_ns *= times;
        repeated.loops *= times;
        repeated.barriers = (self.barriers + 1.0) * times - 1.0;
        repeated.data.streamed_bytes *= times;
        repeated
    }

    pub fn ns(&self, machine: &Machine, schedule: Schedule, threads: u32) -> f64 {
        if schedule == Schedule::Serial {
            return self.serial_ns.max(Team::of(machine, 1).memory_ns(self.data.streamed_bytes));
        }
        let sharing = Sharing::of(schedule, self.iterations.trips, threads);
        let (overhead, work) = self.costs(machine, sharing, threads);
        let least = Team::of(machine, threads).memory_ns(self.data.streamed_bytes).min(work);
        overhead + least.max(work * self.residuals[schedule as usize])
    }

    /// For a chunk that the plugin would not choose, and that has no residual.
    pub fn ns_shared(&self, machine: &Machine, sharing: Sharing, threads: u32) -> f64 {
        let (overhead, work) = self.costs(machine, sharing, threads);
        overhead + work
    }

    /// The runtime's nanoseconds and the loop's own.
    fn costs(&self, machine: &Machine, sharing: Sharing, threads: u32) -> (f64, f64) {
        let busy = Team::of(machine, sharing.busy_threads(self.iterations.trips, threads));
        let computing = self.serial_ns
            * self.data.relief(busy)
            * self.slowdown(machine, busy.threads)
            * sharing.busiest_share(&self.iterations, threads);
        let work = computing.max(self.streaming_ns(machine, sharing, busy));
        (self.runtime_ns(machine, sharing, threads), work + self.moving_ns(machine, sharing, busy))
    }

    /// How much longer the same work takes on so many threads.
    fn slowdown(&self, machine: &Machine, threads: u32) -> f64 {
        let (threads, excess) = (f64::from(threads), self.contention - 1.0);
        if !self.has_atomics || excess <= 0.0 {
            // It comes from the data that other threads hold, of which a pair has half.
            return (1.0 + excess * 2.0 * (1.0 - 1.0 / threads)).max(self.contention.min(1.0));
        }
        // Each doubling adds as much again, as it does for `atomic_histogram` on 16 cores.
        let contenders = threads.min(MAX_CONTENDERS);
        1.0 + excess * memory::distance(machine) * libm::log2(contenders) * threads / contenders
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn speedup(workload: &Workload, schedule: Schedule, threads: u32) -> f64 {
        let machine = Machine::generic();
        workload.ns(&machine, Schedule::Default, 8) / workload.ns(&machine, schedule, threads)
    }

    #[test]
    fn a_short_loop_is_best_serial_and_a_long_one_is_not() {
        let short = Workload::plain(100.0, Iterations::new(100.0, None));
        assert!(speedup(&short, Schedule::Serial, 1) > 20.0);
        assert!((speedup(&short.grown(1e6), Schedule::Serial, 1) - 1.0 / 8.0).abs() < 0.01);
    }

    #[test]
    fn chunks_help_a_triangle_and_not_a_rectangle() {
        let rising = std::array::from_fn(|slice| 2 * slice as u16 + 1);
        let triangle = Workload::plain(1e9, Iterations::new(1e5, Some(&rising)));
        let rectangle = Workload::plain(1e9, Iterations::new(1e5, None));
        for schedule in [Schedule::Static, Schedule::DynamicFine, Schedule::Guided] {
            // The last of 8 blocks has 15/64 of a triangle.
            assert!((speedup(&triangle, schedule, 8) - 15.0 / 8.0).abs() < 0.08);
            assert!((speedup(&rectangle, schedule, 8) - 1.0).abs() < 0.02);
        }
    }

    fn large_machine() -> Machine {
        let mut machine = Machine::generic();
        (machine.cores, machine.fork_ns, machine.bandwidth) = (128, 8000.0, 200.0);
        machine
    }

    fn best_team(workload: &Workload) -> u32 {
        let ns = |threads: &u32| workload.ns(&large_machine(), Schedule::Default, *threads);
        (1..8).map(|power| 1 << power).min_by(|a, b| ns(a).total_cmp(&ns(b))).unwrap()
    }

    /// A triad, which one core reads at its own bandwidth.
    fn stream(bytes: f64) -> Workload {
        let data = Data { streamed_bytes: bytes, is_written: true, ..Data::default() };
        Workload { data, ..Workload::plain(bytes / 12.0, Iterations::new(bytes / 24.0, None)) }
    }

    #[test]
    fn memory_bounds_a_stream() {
        assert!((speedup(&stream(12e9), Schedule::Serial, 1) - 12.0 / 50.0).abs() < 0.01);
    }

    #[test]
    fn a_stream_needs_only_the_cores_that_saturate_the_memory_or_cache_it() {
        assert_eq!([1e10, 1e8].map(|bytes| best_team(&stream(bytes))), [32, 128]);
    }

    #[test]
    fn the_best_team_grows_with_the_work_between_barriers() {
        let short = Workload::plain(1e4, Iterations::new(1e4, None));
        let teams = [short.repeated(1000.0), short.grown(1000.0), short].map(|it| best_team(&it));
        assert_eq!(teams, [8, 128, 8]);
    }

    #[test]
    fn resizing_at_every_run_can_cost_more_than_a_smaller_team_saves() {
        let short = Workload::plain(1e5, Iterations::new(1e5, None));
        assert_eq!(
            [best_team(&Workload { switches: 1.0, ..short.clone() }), best_team(&short)],
            [128, 64]
        );
    }

    #[test]
    fn chunks_lose_the_caches_and_the_nodes_that_blocks_keep() {
        let mut machine = large_machine();
        machine.numa_nodes = 2;
        let slowdown = |bytes, schedule| {
            let [chunks, blocks] =
                [schedule, Schedule::Default].map(|it| stream(bytes).ns(&machine, it, 128));
            chunks / blocks
        };
        assert!(slowdown(1e8, Schedule::DynamicCoarse) > 1.3);
        assert!(slowdown(1e11, Schedule::Static) > 1.3 && slowdown(1e11, Schedule::Guided) > 1.3);
    }
}
