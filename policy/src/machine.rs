//! The machine that a program will run on: the file of `auspex machine` and `AUSPEX_MACHINE`.

use crate::format::Format;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

const FORMAT: Format = Format { name: "auspex-machine", version: 1 };
const MAX_CORES: u32 = 1 << 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Machine {
    format: String,
    version: u32,
    /// For people only.
    #[serde(default)]
    pub name: String,
    /// The threads that a region gets by default.
    pub cores: u32,
    pub numa_nodes: u32,
    /// One instance of each data cache. Zero where there is none, or it is unknown.
    pub l1_bytes: u64,
    pub l2_bytes: u64,
    pub l3_bytes: u64,
    /// The instances of the last of them that the cores use. Unknown counts as one for each node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub l3_count: Option<u32>,
    /// An empty static loop on all cores, from fork to join.
    pub fork_ns: f64,
    /// The same on two threads.
    pub pair_fork_ns: f64,
    /// What a region on half the cores and the next one on all pay for changing the team.
    pub resize_ns: f64,
    /// What a dynamic loop with one chunk a thread costs beyond a static one.
    pub dispatch_start_ns: f64,
    /// One more dynamic chunk, as one thread sees it while all compete.
    pub dispatch_ns: f64,
    /// One step of a chain of dependent integer additions: about a clock cycle.
    pub cycle_ns: f64,
    /// Memory bandwidth in bytes a nanosecond, on one core and on all.
    pub core_bandwidth: f64,
    pub bandwidth: f64,
    /// Smaller teams that were timed, in rising order. Their costs depend on how threads are bound.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub teams: Vec<TimedTeam>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimedTeam {
    pub threads: u32,
    pub fork_ns: f64,
    /// On pages that all cores touched first.
    pub bandwidth: f64,
}

impl Machine {
    /// What the plugin assumes without `AUSPEX_MACHINE`.
    pub fn generic() -> Machine {
        Machine {
            format: FORMAT.name.into(),
            version: FORMAT.version,
            name: "generic".into(),
            cores: 8,
            numa_nodes: 1,
            l1_bytes: 32 << 10,
            l2_bytes: 1 << 20,
            l3_bytes: 32 << 20,
            l3_count: None,
            fork_ns: 2000.0,
            pair_fork_ns: 1200.0,
            resize_ns: 2000.0,
            dispatch_start_ns: 700.0,
            dispatch_ns: 200.0,
            cycle_ns: 0.3,
            core_bandwidth: 12.0,
            bandwidth: 50.0,
            teams: Vec::new(),
        }
    }

    pub fn is_generic(&self) -> bool {
        *self == Machine::generic()
    }

    pub fn read(path: &Path) -> Result<Machine> {
        let read = || Machine::parse(&std::fs::read_to_string(path)?);
        read().with_context(|| format!("cannot use the machine file '{}'", path.display()))
    }

    pub fn parse(text: &str) -> Result<Machine> {
        let machine: Machine = FORMAT.parse(text, "the JSON of `auspex machine`")?;
        machine.check().map(|()| machine)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a machine is plain data") + "\n"
    }

    fn check(&self) -> Result<()> {
        for (name, count) in [
            ("cores", self.cores),
            ("numa_nodes", self.numa_nodes),
            ("l3_count", self.l3_count.unwrap_or(1)),
        ] {
            ensure!((1..=MAX_CORES).contains(&count), "'{name}' is {count}, not 1 to {MAX_CORES}");
        }
        for (name, value) in [
            ("fork_ns", self.fork_ns),
            ("pair_fork_ns", self.pair_fork_ns),
            ("cycle_ns", self.cycle_ns),
            ("core_bandwidth", self.core_bandwidth),
            ("bandwidth", self.bandwidth),
        ] {
            ensure!(value > 0.0, "'{name}' is {value}, and must be above 0");
        }
        for (name, value) in [
            ("resize_ns", self.resize_ns),
            ("dispatch_start_ns", self.dispatch_start_ns),
            ("dispatch_ns", self.dispatch_ns),
        ] {
            ensure!(value >= 0.0, "'{name}' is {value}, and cannot be negative");
        }
        let mut last = 1;
        for &TimedTeam { threads, fork_ns, bandwidth } in &self.teams {
            ensure!(
                threads > last,
                "'teams' has {threads} threads after {last}, and must rise from 2"
            );
            ensure!(
                fork_ns > 0.0 && bandwidth > 0.0,
                "in 'teams', 'fork_ns' and 'bandwidth' of {threads} threads must be above 0"
            );
            last = threads;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let saved = format!("\u{feff}{}", Machine::generic().to_json().replace('\n', "\r\n"));
        assert_eq!(Machine::parse(&saved).unwrap(), Machine::generic());
    }

    #[test]
    fn a_mistake_is_named() {
        for (old, new, named) in [
            ("\"cores\": 8", "\"cores\": 0", "'cores' is 0"),
            ("\"cores\"", "\"cpus\"", "`cpus`"),
            ("\"version\": 1", "\"version\": 2", "version 2"),
            ("\"cycle_ns\": 0.3", "\"cycle_ns\": -1", "'cycle_ns'"),
            ("{", "", "not the JSON"),
            ("{", r#"{"l3_count": 0,"#, "'l3_count' is 0"),
            ("{", r#"{"teams": [{"threads": 1, "fork_ns": 1, "bandwidth": 1}],"#, "must rise"),
            ("{", r#"{"teams": [{"threads": 4, "fork_ns": 1, "bandwidth": 0}],"#, "of 4 threads"),
        ] {
            let error = Machine::parse(&Machine::generic().to_json().replace(old, new));
            let message = format!("{:#}", error.unwrap_err());
            assert!(message.contains(named), "{message}");
        }
    }
}
