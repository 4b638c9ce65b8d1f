//! Fits a region's workloads to its measured times.

use super::{Data, Iterations, Sharing, Workload};
use crate::openmp::dataset::Case;
use auspex_policy::machine::Machine;
use auspex_policy::openmp::team::{Team, streamed_bytes};
use auspex_policy::openmp::{Region, Sample, Schedule};

/// A size's own ratio counts once its work takes this many times the runtime's overhead. Below
/// that, the ratio of the larger sizes does.
const TRUSTED_OVERHEADS: f64 = 4.0;
/// Caches can make shared work faster than serial work, but not by much for long.
const MIN_RATIO: f64 = 0.7;
/// Where a balanced loop waits for data this much, its parallel times show the measured machine's
/// memory, which is no property of the loop.
const MEMORY_BOUND: f64 = 0.3;

/// For each point, from its serial time, its shape and the region's features alone.
pub fn uncalibrated(case: &Case, region: &Region) -> Vec<Workload> {
    let (first, last) = (&case.points[0].sample, &case.points[case.points.len() - 1].sample);
    let span = |value: fn(&Sample) -> f64| libm::log(value(last).max(1.0) / value(first).max(1.0));
    let trip_growth = match span(|sample| sample.work) {
        0.0 => 1.0,
        work => (span(|sample| sample.trips) / work).clamp(0.0, 1.0),
    };
    let feature = |name| f64::from(region.feature(name).max(0));
    let lone = Team::of(&case.machine, 1);
    // The estimate counts every access, but no more bytes arrived than the time allows.
    let most_bytes = lone.cache_bytes() + last.serial_ns() * lone.bandwidth();
    let distinct = (most_bytes / streamed_bytes(region, last.work)).min(1.0);
    let rate = |sample: &Sample| sample.serial_ns() / sample.work.max(1.0);
    let data = |sample: &Sample| {
        let smaller = case.points.iter().map(|it| &it.sample).filter(|it| it.work <= sample.work);
        let mut data = Data {
            streamed_bytes: distinct * streamed_bytes(region, sample.work),
            is_written: feature("stores") > 0.0 && feature("depth") == 0.0
                || feature("adjacent_stores") > 0.0,
            stalled_share: 1.0 - smaller.map(rate).fold(f64::INFINITY, f64::min) / rate(sample),
            serial_misses: 0.0,
        };
        data.serial_misses = data.misses(lone);
        data
    };
    let workload = |sample: &Sample| {
        // The shape of a balanced loop is noise, which a large team would magnify.
        let shape = sample.shape.as_ref().filter(|_| !region.is_balanced);
        let iterations = Iterations::new(sample.trips, shape);
        Workload {
            trip_growth,
            loops: feature("loops").max(1.0),
            barriers: feature("barriers"),
            has_reduction: feature("reductions") > 0.0,
            has_atomics: feature("atomics") > 0.0,
            data: data(sample),
            ..Workload::plain(sample.serial_ns(), iterations)
        }
    };
    case.points.iter().map(|point| workload(&point.sample)).collect()
}

/// For each point, with the contention and the residuals that its parallel times show.
pub fn calibrate(case: &Case, region: &Region) -> Vec<Workload> {
    let mut workloads = uncalibrated(case, region);
    let mut ratios = [1.0; Schedule::ALL.len()];
    for (workload, point) in workloads.iter_mut().zip(&case.points).rev() {
        let sample = &point.sample;
        let mut machine = case.machine.clone();
        machine.cores = sample.threads;
        let waits = workload.data.serial_misses > 0.0 && workload.data.stalled_share > MEMORY_BOUND;
        if waits && region.is_balanced && !workload.has_atomics {
            continue;
        }
        for schedule in Schedule::ALL.into_iter().filter(|&schedule| schedule != Schedule::Serial) {
            let ratio = &mut ratios[schedule as usize];
            if let Some(ns) = sample.ns[schedule as usize] {
                *ratio = workload.ratio(&machine, schedule, ns, *ratio);
            }
            if schedule == Schedule::Default {
                workload.contend(*ratio, &machine);
            } else {
                // If chunks helped a balanced loop, other work held up one of the measured cores.
                let least = if region.is_balanced { 1.0 } else { 0.0 };
                workload.residuals[schedule as usize] = ratio.max(least);
            }
        }
    }
    workloads
}

impl Workload {
    /// The measured time of the work over the simulated one, drawn towards `prior`.
    pub fn ratio(
        &self,
        machine: &Machine,
        schedule: Schedule,
        measured_ns: f64,
        prior: f64,
    ) -> f64 {
        let sharing = Sharing::of(schedule, self.iterations.trips, machine.cores);
        let (overhead, work) = self.costs(machine, sharing, machine.cores);
        let doubt = TRUSTED_OVERHEADS * overhead;
        ((measured_ns - overhead + doubt * prior) / (work + doubt)).max(MIN_RATIO)
    }

    /// Sets the contention that slows all of the machine's cores by `ratio`.
    pub fn contend(&mut self, ratio: f64, machine: &Machine) {
        self.contention = 2.0;
        let growth = self.slowdown(machine, machine.cores.max(2)) - 1.0;
        self.contention = ratio.min(1.0 + (ratio - 1.0) / growth);
    }
}
