//! The simulator against a larger machine: its times on 4 threads and more, from those on 1 and 2.

use super::Comparison;
use crate::openmp::dataset::Dataset;
use crate::openmp::simulator::{Iterations, Sharing, Workload, uncalibrated};
use crate::statistics::quantile;
use anyhow::{Context, Result};
use auspex_policy::machine::Machine;
use auspex_policy::openmp::Schedule;
use auspex_policy::table::{self, Cells};
use std::collections::BTreeMap;
use std::path::Path;

const COLUMNS: [&str; 7] = ["kernel", "size", "trips", "threads", "schedule", "chunk", "ns"];

struct Run {
    kernel: String,
    size: u32,
    trips: f64,
    threads: u32,
    /// `None` for the serial copy.
    sharing: Option<Sharing>,
    ns: f64,
}

fn parse(cells: &Cells) -> Result<Option<Run>> {
    let chunk = cells.number("chunk")?.max(1.0);
    let sharing = match cells.text("schedule").to_lowercase().as_str() {
        "serial" => None,
        "default" => Some(Sharing::Blocks),
        "static" => Some(Sharing::Cyclic(chunk)),
        "dynamic" => Some(Sharing::Dynamic(chunk)),
        "guided" => Some(Sharing::Guided(chunk)),
        _ => return Err(cells.mistake("schedule", "serial, default, static, dynamic or guided")),
    };
    let (kernel, size) = (cells.required_text("kernel")?.into(), cells.count("size")?);
    let (trips, threads) = (cells.number("trips")?, cells.count("threads")?.max(1));
    Ok(cells.optional_number("ns")?.map(|ns| Run { kernel, size, trips, threads, sharing, ns }))
}

/// The fastest of the runs that are shared in this way.
fn fastest(runs: &[Run], sharing: Option<Sharing>, threads: u32) -> Result<f64> {
    let alike = runs.iter().filter(|run| run.sharing == sharing && run.threads == threads);
    let missing = || format!("it lacks a serial time, or a default one on {threads} threads");
    alike.map(|run| run.ns).reduce(f64::min).with_context(missing)
}

/// The table has no machine file, so the overheads come from its own rows.
fn machine(runs: &[Run]) -> Result<Machine> {
    let mut machine = Machine::generic();
    machine.cores = runs.iter().map(|run| run.threads).fold(2, u32::max);
    machine.fork_ns = fastest(runs, Some(Sharing::Blocks), machine.cores)?;
    machine.pair_fork_ns = fastest(runs, Some(Sharing::Blocks), 2)?;
    // Each team was timed in a batch of its own.
    machine.resize_ns = 0.0;
    // It says nothing of caches or bandwidth, so memory is taken not to saturate.
    machine.bandwidth = machine.core_bandwidth * f64::from(machine.cores);
    let (mut starts, mut dispatches) = (Vec::new(), Vec::new());
    for at_size in runs.chunk_by(|a, b| (&a.kernel, a.size) == (&b.kernel, b.size)) {
        let default_ns = fastest(at_size, Some(Sharing::Blocks), machine.cores)?;
        for run in at_size.iter().filter(|run| run.threads == machine.cores) {
            let Some(sharing @ Sharing::Dynamic(_)) = run.sharing else { continue };
            match sharing.dispatches(run.trips, run.threads) {
                Some(1.0) => starts.push(run.ns - default_ns),
                Some(chunks @ 32.0..) => dispatches.push((run.ns - default_ns) / chunks),
                _ => {}
            }
        }
    }
    machine.dispatch_start_ns = quantile(&starts, 0.5).max(0.0);
    machine.dispatch_ns = quantile(&dispatches, 0.5).max(0.0);
    Ok(machine)
}

/// The kernel of that name in `dataset`, at its largest size.
fn known(kernel: &str, dataset: &Dataset) -> Option<Workload> {
    let case = dataset.cases.iter().find(|case| case.program == kernel)?;
    uncalibrated(case, case.region.as_ref()?).pop()
}

/// A kernel's shape and data come from `dataset`. If it is not there, it is even and has none.
pub fn compare(path: &Path, dataset: &Dataset) -> Result<Vec<(String, Vec<Comparison>)>> {
    let mut runs: Vec<Run> = table::read(path, &COLUMNS, parse)?.into_iter().flatten().collect();
    runs.sort_by(|a, b| (&a.kernel, a.size).cmp(&(&b.kernel, b.size)));
    let compare = || -> Result<_> {
        let machine = machine(&runs)?;
        let mut pair = machine.clone();
        (pair.cores, pair.fork_ns) = (2, machine.pair_fork_ns);
        let lone_fork_ns = fastest(&runs, Some(Sharing::Blocks), 1)?;
        let mut kernels: BTreeMap<String, Vec<Comparison>> = BTreeMap::new();
        let mut ratio = 1.0;
        for at_size in runs.chunk_by(|a, b| (&a.kernel, a.size) == (&b.kernel, b.size)).rev() {
            let Run { kernel, trips, .. } = &at_size[0];
            let name = format!("{kernel} on 4 to {} threads, from 1 and 2", machine.cores);
            let comparisons = kernels.entry(name).or_default();
            // That table's serial copies lack their atomics, so a team of one may tell more.
            let lone_ns = fastest(at_size, Some(Sharing::Blocks), 1)? - lone_fork_ns;
            let serial_ns = fastest(at_size, None, 1)?.max(lone_ns);
            let mut workload = Workload::plain(serial_ns, Iterations::new(*trips, None));
            if let Some(known) = known(kernel, dataset) {
                workload = known.grown(libm::pow(
                    trips / known.iterations.trips,
                    1.0 / known.trip_growth.max(0.1),
                ));
                (workload.serial_ns, workload.iterations.trips) = (serial_ns, *trips);
                workload.data.stalled_share = 0.0;
            }
            let prior = if comparisons.is_empty() { 1.0 } else { ratio };
            let pair_ns = fastest(at_size, Some(Sharing::Blocks), 2)?;
            ratio = workload.ratio(&pair, Schedule::Default, pair_ns, prior);
            workload.contend(ratio, &pair);
            let times =
                |run: &Run| Some((workload.ns_shared(&machine, run.sharing?, run.threads), run.ns));
            comparisons
                .push(at_size.iter().filter(|run| run.threads >= 4).filter_map(times).collect());
        }
        Ok(kernels.into_iter().collect())
    };
    compare().with_context(|| format!("cannot use the table '{}'", path.display()))
}
