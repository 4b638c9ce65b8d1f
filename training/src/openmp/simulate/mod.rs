//! How far the simulator is from measured times, and from published trends.

mod kinds;
pub mod published;
mod wide;

use super::dataset::{self, Case, Dataset};
use super::simulator::{Workload, calibrate, uncalibrated};
use crate::statistics::mean;
use crate::statistics::quantile;
use anyhow::{Result, ensure};
use std::path::Path;

/// The simulated and the measured time of each way to run one region at one size.
type Comparison = Vec<(f64, f64)>;

/// The simulator against one kind of measured times.
pub struct Check {
    pub name: String,
    pub count: usize,
    pub median_error: f64,
    pub ninetieth_percentile: f64,
    /// The real speed of the choice that the simulator rates best, as a share of the best's.
    pub share_of_oracle: f64,
}

/// Also gives each region at its largest size. `wide` is a table from a larger machine.
pub fn check(dataset: &Dataset, wide: Option<&Path>) -> Result<(Vec<Check>, Vec<Workload>)> {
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
    if let Some(path) = wide {
        checks.extend(wide::compare(path, dataset)?);
    }
    checks.retain(|(_, all)| !all.is_empty());
    Ok((checks.into_iter().map(|(name, all)| summarise(name, &all)).collect(), largest))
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

fn summarise(name: String, comparisons: &[Comparison]) -> Check {
    // The serial time is given, not simulated.
    let simulated = comparisons.iter().flatten().filter(|(simulated, real)| simulated != real);
    let errors: Vec<f64> = simulated.map(|(a, b)| (a / b).max(b / a) - 1.0).collect();
    let log_share = |pairs: &Comparison| {
        let chosen = pairs.iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |pair| pair.1);
        libm::log(pairs.iter().map(|pair| pair.1).fold(chosen, f64::min) / chosen)
    };
    Check {
        name,
        count: errors.len(),
        median_error: quantile(&errors, 0.5),
        ninetieth_percentile: quantile(&errors, 0.9),
        share_of_oracle: libm::exp(mean(comparisons.iter().map(log_share))),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_wrong_favourite_costs_its_real_time() {
        let comparison = vec![(10.0, 20.0), (11.0, 10.0), (30.0, 30.0)];
        let check = super::summarise("a".into(), &[comparison]);
        assert_eq!((check.count, check.median_error, check.ninetieth_percentile), (2, 1.0, 1.0));
        assert!((check.share_of_oracle - 0.5).abs() < 1e-9);
    }
}
