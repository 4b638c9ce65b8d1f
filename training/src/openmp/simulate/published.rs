//! The simulator against published tables. They hold no code, so only trends can be compared: the
//! median of their programs with the median of our loops on a machine with as many cores.

use crate::openmp::simulator::{Sharing, Workload, machines};
use crate::statistics::mean;
use crate::statistics::quantile;
use anyhow::{Context, Result, ensure};
use auspex_policy::random::Random;
use auspex_policy::table::{self, Cells};
use std::collections::BTreeMap;
use std::path::Path;

/// Our loops are grown to this serial time, since the published ones are far from their forks.
const SERIAL_NS: f64 = 3e7;
pub(super) const PAIR_FORK_NS: f64 = 1200.0;

pub struct Trend {
    pub title: String,
    /// The published and the simulated figure of each setting.
    pub points: Vec<(String, [f64; 2])>,
    pub rank_correlation: f64,
}

/// The columns of one source.
struct Layout {
    program: &'static [&'static str],
    threads: &'static str,
    schedule: &'static str,
    time: &'static str,
}

const AATUNE: Layout = Layout {
    program: &["program", "bind"],
    threads: "threads",
    schedule: "schedule",
    time: "seconds",
};
const OMP_BENCHMARKS: Layout = Layout {
    program: &["progname", "probsize", "omp_proc_bind", "omp_places"],
    threads: "omp_num_threads",
    schedule: "omp_schedule",
    time: "xtime",
};

/// As `OMP_SCHEDULE` names it: a kind, and a chunk or 0.
type Clause = (String, u32);
/// One program's time by clause and threads.
pub(super) type Times = BTreeMap<(Clause, u32), f64>;

pub(super) fn plain_static() -> Clause {
    ("static".into(), 0)
}

fn sharing((kind, chunk): &Clause) -> Option<Sharing> {
    let size = f64::from(*chunk.max(&1));
    match (kind.as_str(), chunk) {
        ("static", 0) => Some(Sharing::Blocks),
        ("static", _) => Some(Sharing::Cyclic(size)),
        ("dynamic", _) => Some(Sharing::Dynamic(size)),
        ("guided", _) => Some(Sharing::Guided(size)),
        _ => None,
    }
}

impl Layout {
    fn read(&self, path: &Path) -> Result<BTreeMap<Vec<String>, Times>> {
        let mut programs: BTreeMap<Vec<String>, Times> = BTreeMap::new();
        let add = |cells: &Cells| {
            let text = cells.text(self.schedule).to_lowercase();
            let (kind, chunk) = text.split_once(',').unwrap_or((&text, "0"));
            let clause = chunk.trim().parse().ok().map(|chunk| (kind.to_owned(), chunk));
            let clause = clause.filter(|clause| sharing(clause).is_some());
            let clause = clause.ok_or_else(|| cells.mistake(self.schedule, "a schedule"))?;
            let program = self.program.iter().map(|column| cells.text(column).to_owned()).collect();
            let threads = cells.count(self.threads)?.max(1);
            if let Some(time) = cells.optional_number(self.time)?.filter(|&time| time > 0.0) {
                programs.entry(program).or_default().insert((clause, threads), time);
            }
            Ok(())
        };
        table::read(
            path,
            &[self.program, &[self.threads, self.schedule, self.time]].concat(),
            add,
        )?;
        Ok(programs)
    }
}

pub fn compare(path: &Path, workloads: &[Workload]) -> Result<Vec<Trend>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read '{}'", path.display()))?;
    let is_whole_programs = String::from_utf8_lossy(&bytes).to_lowercase().contains("progname");
    let by_program = if is_whole_programs { OMP_BENCHMARKS } else { AATUNE }.read(path)?;
    let published = Vec::from_iter(by_program.values().cloned());
    let settings: Times = published.iter().flatten().map(|(key, _)| (key.clone(), 0.0)).collect();
    let is_plain = |key: &&(Clause, u32)| key.0 == plain_static();
    let teams: Vec<u32> = settings.keys().filter(is_plain).map(|key| key.1).collect();
    ensure!(teams.len() > 1, "'{}' has no static times on two team sizes", path.display());

    let mut random = Random::new(0);
    let simulate = |workload: &Workload| -> Times {
        let machine = machines::drawn(teams[teams.len() - 1], PAIR_FORK_NS, &mut random);
        let workload = workload.grown(SERIAL_NS / workload.serial_ns);
        let time = |key: &(Clause, u32)| {
            Some((key.clone(), workload.ns_shared(&machine, sharing(&key.0)?, key.1)))
        };
        settings.keys().filter_map(time).collect()
    };
    let simulated: Vec<Times> = workloads.iter().map(simulate).collect();
    let both = |speedups: &dyn Fn(&Times) -> Vec<f64>| {
        [&published, &simulated]
            .map(|all| quantile(&Vec::from_iter(all.iter().flat_map(speedups)), 0.5))
    };
    let speedup = |times: &Times, clause: &Clause, threads, base_threads| {
        Some(times.get(&(plain_static(), base_threads))? / times.get(&(clause.clone(), threads))?)
    };

    let scaling = teams.iter().map(|&team| {
        let gain = |times: &Times| Vec::from_iter(speedup(times, &plain_static(), team, teams[0]));
        (format!("{team} threads"), both(&gain))
    });
    let mut clauses: Vec<&Clause> = settings.keys().map(|key| &key.0).collect();
    clauses.dedup();
    let schedules = clauses.into_iter().map(|clause| {
        let gains = |times: &Times| {
            teams.iter().filter_map(|&team| speedup(times, clause, team, team)).collect()
        };
        let name =
            if clause.1 == 0 { clause.0.clone() } else { format!("{},{}", clause.0, clause.1) };
        (name, both(&gains))
    });
    let mut trends = vec![
        Trend::of(format!("Median speedup over {} threads", teams[0]), scaling.collect()),
        Trend::of("Median speedup over static".into(), schedules.collect()),
    ];
    if !is_whole_programs {
        trends.extend(super::kinds::compare(&by_program, &teams, workloads));
    }
    Ok(trends)
}

impl Trend {
    pub(super) fn of(title: String, points: Vec<(String, [f64; 2])>) -> Trend {
        let rank_correlation = kendall(&Vec::from_iter(points.iter().map(|point| point.1)));
        Trend { title, points, rank_correlation }
    }
}

fn kendall(pairs: &[[f64; 2]]) -> f64 {
    let order = |a: f64, b: f64| f64::from(a.total_cmp(&b) as i8);
    let agreements = pairs.iter().enumerate().flat_map(|(index, a)| {
        pairs[..index].iter().map(move |b| order(a[0], b[0]) * order(a[1], b[1]))
    });
    mean(agreements.collect::<Vec<_>>().into_iter())
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_swap_in_three_pairs_leaves_a_third_of_the_correlation() {
        assert_eq!(super::kendall(&[[1.0, 1.0], [2.0, 3.0], [3.0, 2.0]]), 1.0 / 3.0);
    }
}
