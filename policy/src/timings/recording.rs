//! What the runs of a build with `AUSPEX_RECORD` wrote: a table from each process, merged here.

use super::{Row, SLICES, Shape};
use crate::openmp::Schedule;
use crate::table::{self, Cells};
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const SUFFIX: &str = ".profile.csv";
const REQUIRED: [&str; 5] = ["version", "region", "calls", "total_ns", "ns"];
const SIZES_PER_OCTAVE: f64 = 4.0;
/// Below this, threads differ by their caches and clocks, not by their iterations.
const SHORTEST_SHAPED_NS: f64 = 2000.0;

/// How the values of several rows become one.
#[derive(Clone, Copy)]
enum Merge {
    Sum,
    /// Weighted by calls.
    Mean,
    Most,
}

macro_rules! measures {
    ($($(#[$doc:meta])* $name:ident: $merge:ident,)*) => {
        /// Each is `None` where it could not be measured. Unless it says otherwise, it is a mean
        /// for one call.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct Measures {
            $($(#[$doc])* pub $name: Option<f64>,)*
        }

        impl Measures {
            pub(crate) const COLUMNS: &[&str] = &[$(stringify!($name)),*];

            pub(crate) fn parse(cells: &Cells) -> Result<Measures> {
                Ok(Measures { $($name: cells.optional_number(stringify!($name))?,)* })
            }

            pub(crate) fn cells(&self) -> Vec<String> {
                vec![$(self.$name.map(|it| it.to_string()).unwrap_or_default()),*]
            }

            fn merged(rows: &[&Recorded]) -> Measures {
                Measures { $($name: merge(rows, Merge::$merge, |it| it.measures.$name),)* }
            }
        }
    };
}

measures! {
    longest_ns: Most,
    /// The guard's estimate.
    work: Mean,
    /// Of its longest worksharing loop.
    trips: Mean,
    barriers: Mean,
    /// The sum over its threads, without their waits at barriers.
    busy_ns: Mean,
    longest_busy_ns: Most,
    /// That of whichever thread was busy the longest.
    slowest_ns: Mean,
    /// The most bytes in the pages that one call touched.
    footprint: Most,
    /// The page faults of the region's first call.
    first_faults: Most,
    /// Those of all its other calls together.
    later_faults: Sum,
    /// The share of the whole process's page faults that its teams took.
    parallel_fault_percent: Mean,
    cycles: Mean,
    instructions: Mean,
    cache_misses: Mean,
    remote_reads: Mean,
}

/// The calls of one region, at one size and with one team.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recorded {
    pub program: String,
    pub region: String,
    /// Its fingerprint, where the `openmp` policy could have changed it.
    pub code: String,
    /// 0 where several teams ran it at once.
    pub threads: u32,
    pub calls: f64,
    pub total_ns: f64,
    /// The mean of the calls that were neither the first nor slowed by the recorder.
    pub ns: f64,
    /// Each thread's part of `busy_ns`, or nothing.
    pub thread_ns: Vec<f64>,
    pub measures: Measures,
}

fn merge(rows: &[&Recorded], how: Merge, of: impl Fn(&Recorded) -> Option<f64>) -> Option<f64> {
    let known = Vec::from_iter(rows.iter().filter_map(|row| Some((of(row)?, row.calls))));
    let values = known.iter().map(|&(value, _)| value);
    let merged = match how {
        Merge::Sum => values.sum(),
        Merge::Most => values.fold(0.0, f64::max),
        Merge::Mean => {
            let calls: f64 = known.iter().map(|&(_, calls)| calls).sum();
            known.iter().map(|(value, calls)| value * calls).sum::<f64>() / calls
        }
    };
    (!known.is_empty()).then(|| merged.round())
}

/// Whether `path` is a folder, or a recorder's table and not a sweep's.
pub fn is_at(path: &Path) -> bool {
    let has_column = |bytes: Vec<u8>| table::has_column(&bytes, "total_ns");
    path.is_dir() || std::fs::read(path).is_ok_and(has_column)
}

/// The tables in a folder, or else the file itself.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = path.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.with_context(|| format!("cannot read '{}'", path.display()))?;
    let mut files = Vec::from_iter(entries.iter().map(|entry| entry.path()));
    files.retain(|file| file.to_string_lossy().ends_with(SUFFIX));
    files.sort();
    Ok(files)
}

/// One row for each region, size and team, however many processes ran it.
pub fn read(path: &Path) -> Result<Vec<Recorded>> {
    let files = files(path)?;
    ensure!(
        !files.is_empty(),
        "'{}' has no *{SUFFIX}; build with AUSPEX_RECORD set to it, and run the program",
        path.display()
    );
    let tables = files.iter().map(|file| table::read(file, &REQUIRED, Recorded::parse));
    let rows = tables.collect::<Result<Vec<_>>>()?.concat();
    let mut alike: BTreeMap<_, Vec<&Recorded>> = BTreeMap::new();
    for row in &rows {
        let amount = row.measures.work.or(row.measures.trips).unwrap_or_default();
        let size = (SIZES_PER_OCTAVE * libm::log2(1.0 + amount)).round() as u32;
        alike.entry((&row.region, &row.code, row.threads, size)).or_default().push(row);
    }
    // A region that a link has taken over is timed again, inside what its compile wrote.
    let estimated = rows.iter().filter(|row| row.measures.work.is_some());
    let estimated = BTreeSet::from_iter(estimated.map(|row| &row.region));
    alike.retain(|&(region, code, threads, _), _| {
        threads > 0 || !code.is_empty() || !estimated.contains(region)
    });
    Ok(alike.values().map(|rows| Recorded::merged(rows)).collect())
}

/// One row for each region, with the widest of its teams.
pub fn by_region(rows: &[Recorded]) -> Vec<Recorded> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|row| (&row.region, std::cmp::Reverse(row.threads)));
    rows.chunk_by(|a, b| a.region == b.region).map(Recorded::merged).collect()
}

/// A table that reads as `rows`.
pub fn to_csv(rows: &[Recorded]) -> Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    let first = ["version", "program", "region", "code", "threads", "calls", "total_ns", "ns"];
    table.write_record([&first, Measures::COLUMNS, &["thread_ns"]].concat())?;
    for row in rows {
        let Recorded { program, region, code, threads, calls, total_ns, ns, .. } = row;
        let first: [&dyn ToString; 8] =
            [&VERSION, program, region, code, threads, calls, total_ns, ns];
        let mut cells = Vec::from(first.map(ToString::to_string));
        cells.extend(row.measures.cells());
        cells.push(Vec::from_iter(row.thread_ns.iter().map(f64::to_string)).join(" "));
        table.write_record(cells)?;
    }
    Ok(table.into_inner()?)
}

impl Recorded {
    fn parse(cells: &Cells) -> Result<Recorded> {
        cells.check_version(VERSION)?;
        let positive = |column| match cells.number(column)? {
            0.0 => Err(cells.mistake(column, "a number above 0")),
            number => Ok(number),
        };
        let threads = if cells.text("threads").is_empty() { 0 } else { cells.count("threads")? };
        let time = |word: &str| word.parse::<u64>().ok().map(|ns| ns as f64);
        let times: Option<Vec<f64>> =
            cells.text("thread_ns").split_whitespace().map(time).collect();
        let times = times.filter(|times| times.is_empty() || times.len() == threads as usize);
        Ok(Recorded {
            program: cells.text("program").into(),
            region: cells.required_text("region")?.into(),
            code: cells.text("code").into(),
            threads,
            calls: positive("calls")?,
            total_ns: positive("total_ns")?,
            ns: positive("ns")?,
            thread_ns: times.ok_or_else(|| cells.mistake("thread_ns", "a time for each thread"))?,
            measures: Measures::parse(cells)?,
        })
    }

    /// `rows` are of one region, and there is at least one. The team is that of the first.
    fn merged(rows: &[&Recorded]) -> Recorded {
        let of_thread = |thread| merge(rows, Merge::Mean, |row| row.thread_ns.get(thread).copied());
        Recorded {
            calls: rows.iter().map(|row| row.calls).sum(),
            total_ns: rows.iter().map(|row| row.total_ns).sum(),
            ns: merge(rows, Merge::Mean, |row| Some(row.ns)).unwrap_or_default().max(1.0),
            thread_ns: (0..rows[0].threads as usize).map_while(of_thread).collect(),
            measures: Measures::merged(rows),
            ..rows[0].clone()
        }
    }

    /// The rows that a sweep would have for the default and, by the sum of the threads' times, for
    /// a serial run. None without an estimate of the work, or a team to compare with.
    pub(super) fn as_timings(&self) -> Vec<Row> {
        let Measures { work, trips, longest_ns, busy_ns, longest_busy_ns, .. } = self.measures;
        let Some(work) = work.filter(|_| self.threads > 1) else { return Vec::new() };
        let default = Row {
            program: self.program.clone(),
            ir_file: String::new(),
            region: self.region.clone(),
            machine: String::new(),
            work,
            trips: trips.unwrap_or_default(),
            threads: self.threads,
            schedule: Schedule::Default,
            ns: Some(self.ns),
            noise: 0.0,
            samples: self.calls as u32,
            shape: self.shape(),
            longest_ns,
            code: self.code.clone(),
        };
        let serial = busy_ns.map(|ns| Row {
            threads: 1,
            schedule: Schedule::Serial,
            // Beside a serial time that loses, the model would take the other schedules for tried.
            ns: (ns < self.ns).then_some(ns.max(1.0)),
            shape: None,
            longest_ns: longest_busy_ns,
            ..default.clone()
        });
        [default].into_iter().chain(serial).collect()
    }

    /// Under the default schedule, the threads take equal blocks of the iterations in order.
    fn shape(&self) -> Option<Shape> {
        let (threads, total) = (self.thread_ns.len(), self.thread_ns.iter().sum::<f64>());
        // In units of which a thread has `SLICES`, and a slice `threads`.
        let share = |slice: usize| {
            let units = slice * threads..(slice + 1) * threads;
            let ns: f64 = units.map(|unit| self.thread_ns[unit / SLICES] / SLICES as f64).sum();
            (1000.0 * ns / total).round() as u16
        };
        (total > SHORTEST_SHAPED_NS * threads as f64).then(|| std::array::from_fn(share))
    }
}
