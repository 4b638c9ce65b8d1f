//! The table of run times that `auspex sweep` writes and `auspex train openmp` reads.

pub mod recording;

use crate::openmp::Schedule;
use crate::table::{self, Cells, Update};
use anyhow::Result;
use std::path::Path;

const VERSION: u32 = 1;
const COLUMNS: [&str; 13] = [
    "version", "program", "ir_file", "region", "machine", "work", "trips", "threads", "schedule",
    "ns", "noise", "samples", "shape",
];
/// A table may lack these.
const OPTIONAL_COLUMNS: [&str; 2] = ["longest_ns", "code"];

pub const SLICES: usize = 32;
/// The share of one thread's time that each slice of the iterations takes, in thousandths.
pub type Shape = [u16; SLICES];

/// One region at one size, run in one way.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub program: String,
    /// Relative to the folder of bitcode.
    pub ir_file: String,
    /// `FILE:FUNCTION#ORDINAL`.
    pub region: String,
    /// A machine file beside the table. Empty for the generic machine.
    pub machine: String,
    /// The plugin's run-time estimate. It is the same on all rows of one region at one size.
    pub work: f64,
    pub trips: f64,
    /// The size of the team, which is 1 for the serial copy.
    pub threads: u32,
    pub schedule: Schedule,
    /// The median time of one call. `None` for a run that failed.
    pub ns: Option<f64>,
    /// The median absolute deviation over the median.
    pub noise: f64,
    pub samples: u32,
    /// Only on the row of the default schedule and the full team.
    pub shape: Option<Shape>,
    /// The longest call of this size, where a recorder has watched all of them.
    pub longest_ns: Option<f64>,
    /// The [fingerprint](crate::openmp::profile::fingerprint) of what was timed. Empty if unknown.
    pub code: String,
}

pub fn read(path: &Path) -> Result<Vec<Row>> {
    table::read(path, &COLUMNS, Row::parse)
}

/// What `AUSPEX_PROFILE` names: this table, or recordings.
pub fn read_profile(path: &Path) -> Result<Vec<Row>> {
    if !recording::is_at(path) {
        return read(path);
    }
    Ok(recording::read(path)?.iter().flat_map(recording::Recorded::as_timings).collect())
}

/// The rows replace those that their program has on their machine.
pub fn write(path: &Path, rows: &[Row]) -> Result<()> {
    let update = Update {
        columns: &[&COLUMNS[..], &OPTIONAL_COLUMNS].concat(),
        owner: &["program", "machine"],
        key: &["region", "trips", "threads", "schedule"],
        fractions: &["work", "trips", "ns", "noise", "longest_ns"],
        rows: rows.iter().map(|row| row.cells().into()).collect(),
    };
    update.apply(path).map(drop)
}

/// The schedule that a table's column of that name holds.
pub fn schedule(cells: &Cells) -> Result<Schedule> {
    let name = cells.required_text("schedule")?.to_lowercase().replace([' ', '_'], "-");
    Schedule::ALL.into_iter().find(|schedule| schedule.name() == name).ok_or_else(|| {
        let names = Schedule::ALL.map(Schedule::name).join(", ");
        cells.mistake("schedule", &format!("one of {names}"))
    })
}

fn shape(cells: &Cells) -> Result<Option<Shape>> {
    let text = cells.text("shape");
    if text.is_empty() {
        return Ok(None);
    }
    let share = |word: &str| word.parse().ok().filter(|&share| share <= 1000);
    let shares: Option<Vec<u16>> = text.split_whitespace().map(share).collect();
    let shape = shares.and_then(|shares| shares.try_into().ok());
    let expected = || cells.mistake("shape", &format!("{SLICES} whole numbers from 0 to 1000"));
    shape.map(Some).ok_or_else(expected)
}

impl Row {
    fn parse(cells: &Cells) -> Result<Row> {
        cells.check_version(VERSION)?;
        let ns = cells.optional_number("ns")?;
        if ns == Some(0.0) {
            return Err(cells.mistake("ns", "a time; leave it empty for a failed run"));
        }
        let threads = cells.count("threads")?;
        if threads == 0 {
            return Err(cells.mistake("threads", "1 or more"));
        }
        let has_no_samples = ns.is_none() && cells.text("samples").is_empty();
        Ok(Row {
            program: cells.required_text("program")?.into(),
            ir_file: cells.required_text("ir_file")?.into(),
            region: cells.required_text("region")?.into(),
            machine: cells.text("machine").into(),
            work: cells.number("work")?,
            trips: cells.number("trips")?,
            threads,
            schedule: schedule(cells)?,
            ns,
            noise: cells.optional_number("noise")?.unwrap_or_default(),
            samples: if has_no_samples { 0 } else { cells.count("samples")? },
            shape: shape(cells)?,
            longest_ns: cells.optional_number("longest_ns")?,
            code: cells.text("code").into(),
        })
    }

    fn cells(&self) -> [String; COLUMNS.len() + OPTIONAL_COLUMNS.len()] {
        [
            VERSION.to_string(),
            self.program.clone(),
            self.ir_file.clone(),
            self.region.clone(),
            self.machine.clone(),
            self.work.to_string(),
            self.trips.to_string(),
            self.threads.to_string(),
            self.schedule.name().into(),
            self.ns.map(|ns| ns.to_string()).unwrap_or_default(),
            self.noise.to_string(),
            self.samples.to_string(),
            self.shape
                .map(|shape| shape.map(|share| share.to_string()).join(" "))
                .unwrap_or_default(),
            self.longest_ns.map(|ns| ns.to_string()).unwrap_or_default(),
            self.code.clone(),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measured() -> Row {
        Row {
            program: "heat, \"2D\"".into(),
            ir_file: "heat.bc".into(),
            region: "heat.c:step#0".into(),
            machine: "machine.json".into(),
            work: 4096.0,
            trips: 64.0,
            threads: 2,
            schedule: Schedule::DynamicFine,
            ns: Some(812.5),
            noise: 0.013,
            samples: 7,
            shape: Some([31; SLICES]),
            longest_ns: Some(2500.0),
            code: "x0123456789ab".into(),
        }
    }

    #[test]
    fn rows_survive_the_round_trip() {
        let failed = Row { machine: String::new(), ns: None, shape: None, ..measured() };
        let file = tempfile::NamedTempFile::new().unwrap();
        write(file.path(), &[measured(), failed.clone()]).unwrap();
        assert_eq!(read(file.path()).unwrap(), [measured(), failed]);
    }

    #[test]
    fn a_mistake_is_named_with_its_place() {
        let file = tempfile::NamedTempFile::new().unwrap();
        write(file.path(), &[measured()]).unwrap();
        let clean = std::fs::read_to_string(file.path()).unwrap();
        for (old, new, named) in [
            ("\n1,", "\n2,", "row 2: it is version 2"),
            ("812.5", "0", "row 2: column 'ns' has '0'"),
            (",2,", ",2.5,", "row 2: column 'threads' has '2.5'"),
            ("dynamic-fine", "auto", "row 2: column 'schedule' has 'auto'"),
            (",31 ", ",", "row 2: column 'shape'"),
            ("trips", "tips", "no column 'trips'"),
        ] {
            std::fs::write(file.path(), clean.replace(old, new)).unwrap();
            let message = format!("{:#}", read(file.path()).unwrap_err());
            assert!(message.contains(named), "{message}");
        }
    }
}
