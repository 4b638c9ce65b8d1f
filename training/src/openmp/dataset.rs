//! A table of run times, joined to the regions in its IR.

use crate::fit::folds::{Fold, OfProgram, by_program};
use crate::ir::Reader;
use crate::statistics::quantile;
use crate::table::plain;
use anyhow::{Context, Result, ensure};
use auspex_corpus::process::unless_disk_is_full;
use auspex_policy::fusion::graph::MAX_NODES;
use auspex_policy::machine::Machine;
use auspex_policy::openmp::{Config, Profile, Region, Sample, Schedule};
use auspex_policy::timings::{self, Row};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// A machine file has one reading of a fork, whose cost drifts. So many nearly empty runs of a table
/// overrule it, if they differ from it by this factor.
const MIN_FORKS: usize = 100;
const MAX_DRIFT: f64 = 1.5;

#[derive(Default)]
pub struct Dataset {
    pub cases: Vec<Case>,
    /// What could not be used, and why.
    pub skipped: Vec<String>,
}

/// One region of one program on one machine.
pub struct Case {
    pub program: String,
    pub name: String,
    /// `None` where the IR does not give it. It then runs in the default way.
    pub region: Option<Region>,
    pub machine: Machine,
    /// In rising order of work, and never empty.
    pub points: Vec<Point>,
}

/// A case at one size.
pub struct Point {
    pub sample: Sample,
    /// By schedule and threads.
    pub ns: BTreeMap<(Schedule, u32), f64>,
}

/// By file. Tables of several machines name the same files.
type Regions = BTreeMap<String, Result<Vec<Region>>>;

impl OfProgram for Case {
    fn program(&self) -> &str {
        &self.program
    }
}

impl Dataset {
    pub fn read(tables: &[PathBuf], ir: &Path, reader: &Reader) -> Result<Dataset> {
        let (mut dataset, mut regions) = (Dataset::default(), Regions::new());
        tables.iter().try_for_each(|table| dataset.add(table, ir, reader, &mut regions))?;
        Ok(dataset)
    }

    fn add(
        &mut self,
        table: &Path,
        ir: &Path,
        reader: &Reader,
        regions: &mut Regions,
    ) -> Result<()> {
        let rows = timings::read(table)?;
        ensure!(ir.is_dir(), "'{}' is not a folder of IR", ir.display());
        let files = rows.iter().map(|row| row.ir_file.as_str());
        let unread: BTreeSet<&str> = files.filter(|&file| !regions.contains_key(file)).collect();
        let read =
            |file: &str| Ok((file.into(), unless_disk_is_full(reader.regions(&ir.join(file)))?));
        let fresh: Regions = unread.into_par_iter().map(read).collect::<Result<_>>()?;
        let failures = fresh.values().filter_map(|regions| regions.as_ref().err());
        let mut skipped: Vec<String> = failures.map(|error| format!("{error:#}")).collect();
        regions.extend(fresh);

        let mut groups: BTreeMap<_, Vec<&Row>> = BTreeMap::new();
        for row in &rows {
            let key = (&row.program, row.ir_file.as_str(), &row.region, row.machine.as_str());
            groups.entry(key).or_default().push(row);
        }
        let mut cases = Vec::new();
        for ((program, file, name, machine), rows) in groups {
            let region = regions[file].as_ref().ok().and_then(|regions| {
                let found = find(regions, name).with_context(|| format!("'{name}' in '{file}'"));
                found.map_err(|error| skipped.push(format!("{error:#}"))).ok()
            });
            let machine = match machine {
                "" => Machine::generic(),
                file => Machine::read(&table.with_file_name(file))?,
            };
            let points = points(&rows);
            if points.is_empty() {
                skipped.push(format!("'{name}' of '{program}': the default schedule has no time"));
                continue;
            }
            let (program, name) = (program.clone(), name.clone());
            cases.push(Case { program, name, region, machine, points });
        }
        skipped.iter().for_each(|reason| eprintln!("warning: {}", plain(reason)));
        ensure!(!cases.is_empty(), "'{}' has no time of a default schedule", table.display());
        if let Some(ratio) = fork_drift(&cases) {
            eprintln!(
                "warning: forks in '{}' take {ratio:.2} times what its machine file says, and count so",
                table.display()
            );
            for Case { machine, .. } in cases.iter_mut().filter(|it| !it.machine.is_generic()) {
                machine.fork_ns *= ratio;
                machine.pair_fork_ns *= ratio;
            }
        }
        self.cases.extend(cases);
        self.skipped.extend(skipped);
        Ok(())
    }

    pub fn all(&self) -> Vec<&Case> {
        self.cases.iter().collect()
    }

    pub fn folds(&self, count: usize) -> Vec<Fold<'_, Case>> {
        by_program(&self.all(), count, str::to_owned)
    }
}

/// The median time of nearly empty runs over their machine's fork, if that is far from 1.
fn fork_drift(cases: &[Case]) -> Option<f64> {
    let mut ratios = Vec::new();
    for Case { machine, points, .. } in cases.iter().filter(|it| !it.machine.is_generic()) {
        let is_empty = |it: &&Sample| {
            it.threads == machine.cores && it.speedup(Schedule::Serial).is_some_and(|by| by > 5.0)
        };
        let empty = points.iter().map(|point| &point.sample).filter(is_empty);
        ratios.extend(empty.map(|sample| sample.default_ns() / machine.fork_ns));
    }
    let ratio = quantile(&ratios, 0.5);
    (ratios.len() >= MIN_FORKS && ratio.max(1.0 / ratio) > MAX_DRIFT).then_some(ratio)
}

fn find(regions: &[Region], name: &str) -> Result<Region> {
    let region = regions.iter().find(|region| region.name == name);
    let region = region.context("there is no such region, or it may not be changed")?;
    ensure!(region.graph.nodes.len() <= MAX_NODES, "its graph has over {MAX_NODES} nodes");
    Ok(region.clone())
}

fn points(rows: &[&Row]) -> Vec<Point> {
    let point = |sample: Sample| {
        let at_size = rows.iter().filter(|row| row.work == sample.work);
        let ns = at_size.filter_map(|row| Some(((row.schedule, row.threads), row.ns?))).collect();
        Point { sample, ns }
    };
    Profile::of(rows.iter().copied()).0.into_iter().map(point).collect()
}

/// The threads that a choice made for `planned` gets in a program that has `team`.
pub fn threads(config: Config, planned: &Machine, team: u32) -> u32 {
    let keeps_team = config.team_divisor == 1 && config != Config::SERIAL;
    if keeps_team { team } else { config.threads(planned.cores).clamp(1, team) }
}

impl Point {
    /// Over the default, if it was measured.
    pub fn speedup(&self, config: Config, planned: &Machine) -> Option<f64> {
        let key = (config.schedule, threads(config, planned, self.sample.threads));
        self.ns.get(&key).map(|ns| self.sample.default_ns() / ns)
    }

    pub fn speedups(&self) -> impl Iterator<Item = f64> {
        self.ns.values().map(|ns| self.sample.default_ns() / ns)
    }
}
