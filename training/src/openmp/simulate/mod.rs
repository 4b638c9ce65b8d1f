//! `auspex simulate`: how far the simulator is from measured times, and from published trends.

mod published;
mod wide;

use super::dataset::{self, Case};
use super::scorecard::mean;
use super::simulator::{Workload, calibrate, uncalibrated};
use crate::table;
use anyhow::{Result, ensure};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    data: dataset::Options,
    /// Times by thread count and chunk, such as lab/tables/openmp-16-cores.csv
    #[arg(long, value_name = "CSV")]
    wide: Option<PathBuf>,
    /// Tables of AATune or omp_benchmarks, to compare trends with
    #[arg(value_name = "PUBLISHED")]
    published: Vec<PathBuf>,
}

/// The simulated and the measured time of each way to run one region at one size.
type Comparison = Vec<(f64, f64)>;

pub fn run(options: &Options) -> Result<()> {
    let (_, dataset) = options.data.read()?;
    let (mut blind, mut informed, mut largest) = (Vec::new(), Vec::new(), Vec::new());
    for case in &dataset.cases {
        let Some(region) = &case.region else { continue };
        let (mut plain, fitted) = (uncalibrated(case, region), calibrate(case, region));
        blind.extend(compare(case, &plain));
        // A size's own calibration would only give its times back.
        for (workload, larger) in plain.iter_mut().zip(&fitted[1..]) {
            (workload.contention, workload.residuals) = (larger.contention, larger.residuals);
        }
        informed.extend(compare(case, &plain[..plain.len() - 1]));
        largest.extend(fitted.last().cloned());
    }
    ensure!(!largest.is_empty(), "the IR has none of the table's regions");

    let mut checks = vec![
        ("The table, from serial times and shapes".to_owned(), blind),
        ("The table, calibrated on the next larger size".to_owned(), informed),
    ];
    if let Some(path) = &options.wide {
        checks.extend(wide::compare(path, &dataset)?);
    }
    let header = ["Times simulated", "Count", "Median error", "90th percentile", "Of the oracle"];
    let mut rows = vec![header.map(String::from).to_vec()];
    rows.extend(checks.iter().filter(|(_, all)| !all.is_empty()).map(|(name, all)| row(name, all)));
    let mut out = std::io::stdout().lock();
    write!(out, "{}", table::render(&rows))?;
    for path in &options.published {
        write!(out, "\n{}", published::compare(path, &largest)?)?;
    }
    Ok(())
}

fn compare(case: &Case, workloads: &[Workload]) -> Vec<Comparison> {
    let at_size = |(point, workload): (&dataset::Point, &Workload)| {
        let mut machine = case.machine.clone();
        machine.cores = point.sample.threads;
        let pair = |(&(schedule, threads), &ns)| (workload.ns(&machine, schedule, threads), ns);
        point.ns.iter().map(pair).collect()
    };
    case.points.iter().zip(workloads).map(at_size).collect()
}

/// The last column is the real speed of the choice that the simulator rates best.
fn row(name: &str, comparisons: &[Comparison]) -> Vec<String> {
    // The serial time is given, not simulated.
    let simulated = comparisons.iter().flatten().filter(|(simulated, real)| simulated != real);
    let errors: Vec<f64> = simulated.map(|(a, b)| (a / b).max(b / a) - 1.0).collect();
    let log_share = |pairs: &Comparison| {
        let chosen = pairs.iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |pair| pair.1);
        libm::log(pairs.iter().map(|pair| pair.1).fold(chosen, f64::min) / chosen)
    };
    let share = libm::exp(mean(comparisons.iter().map(log_share)));
    let figures = [quantile(&errors, 0.5), quantile(&errors, 0.9), share];
    let percents = figures.map(|figure| format!("{:.1}%", 100.0 * figure));
    [name.to_owned(), errors.len().to_string()].into_iter().chain(percents).collect()
}

/// Not a number if there are no values.
fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get((share * values.len() as f64) as usize).copied().unwrap_or(f64::NAN)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_wrong_favourite_costs_its_real_time() {
        let comparison = vec![(10.0, 20.0), (11.0, 10.0), (30.0, 30.0)];
        assert_eq!(super::row("a", &[comparison]), ["a", "2", "100.0%", "100.0%", "50.0%"]);
    }
}
