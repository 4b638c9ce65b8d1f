//! How far to believe a model, from its errors on programs that it has not seen.
//!
//! A few dozen regions are easy to learn by heart. What does not carry over to other programs is
//! scaled away, and a configuration whose effect stays uncertain must promise more to be chosen.
//! After one run, errors are judged among regions of a like pace, and the caution is the least that
//! slowed few regions of other programs.

use super::dataset::Case;
use super::scorecard::CLOSE;
use anyhow::Result;
use auspex_policy::numa::inputs::{score, speedup};
use auspex_policy::numa::{Advisor, Calibration, Evidence, Forecast, Origin, PACES};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// A forecast is lowered by this many standard deviations of its error.
const CAUTION: f64 = 0.5;
/// A gain is believed if it is this many standard errors, over programs.
const SURE: f64 = 2.0;

/// The cautions that advice from one run may get, in tenths.
const CAUTIONS: RangeInclusive<u8> = 0..=20;
/// The share of regions that it may slow. A simulation hides some of the ways to lose.
const MOST_SLOWED: f64 = 0.05;
const MOST_SLOWED_IN_SIMULATION: f64 = 0.01;
/// Regions whose paces are this many octaves apart still say much about each other.
const LIKE_PACE: f64 = 1.5;
/// The errors of all paces together count as much as this many regions of a like pace.
const PRIOR_REGIONS: f64 = 1.0;

/// One score of one configuration of the menu.
#[derive(Clone, Copy)]
struct Pair {
    config: usize,
    predicted: f64,
    measured: f64,
}

/// One region that a trial model had not seen.
struct Verdict {
    trial: usize,
    pace: f64,
    /// Less where its program has many regions, as those are near copies.
    weight: f64,
    pairs: Vec<Pair>,
}

/// `measured = trust * predicted + intercept`, with an error of some variance.
struct Line {
    trust: f64,
    /// For each configuration.
    intercepts: Vec<f64>,
    variances: Vec<f64>,
}

/// Each advisor has the same menu, is not calibrated, and comes with the cases that it did not see.
pub fn fit(trials: &[(Advisor, Vec<&Case>)], evidence: Evidence) -> Result<Calibration> {
    let mut verdicts = Vec::new();
    for (trial, (advisor, cases)) in trials.iter().enumerate() {
        let verdict = |case: &&Case| {
            let siblings = cases.iter().filter(|other| other.program == case.program).count();
            let pace = case.profile.completed_by(&case.forms[0]).pace();
            let pairs = pairs(advisor, case, evidence)?;
            Ok(Verdict { trial, pace, weight: (siblings as f64).sqrt().recip(), pairs })
        };
        verdicts.extend(cases.par_iter().map(verdict).collect::<Result<Vec<_>>>()?);
    }
    let menu = &trials[0].0.menu;
    if evidence != Evidence::DefaultRun {
        let pairs = Vec::from_iter(verdicts.iter().flat_map(|it| &it.pairs).copied());
        return Ok(Line::through(&pairs, menu.configs.len()).lowered(CAUTION));
    }
    let is_simulated = menu.origin == Origin::Simulated;
    let most_slowed = if is_simulated { MOST_SLOWED_IN_SIMULATION } else { MOST_SLOWED };
    Ok(for_one_run(&verdicts, menu.configs.len(), most_slowed))
}

/// Only where the model's word counts: not for the default, nor for what the profile measured.
fn pairs(advisor: &Advisor, case: &Case, evidence: Evidence) -> Result<Vec<Pair>> {
    let profile = match evidence {
        Evidence::Code => None,
        Evidence::DefaultRun => Some(case.profile.without_probes()),
        Evidence::Probes => Some(case.profile),
    };
    let (menu, forecast) = (&advisor.menu, advisor.forecast(&case.forms[0], profile.as_ref())?);
    let pair = |(index, &config)| {
        let is_known =
            profile.is_some_and(|it| it.measured(config, menu.default_config()).is_some());
        let measured = score(*case.speedups.get(&config).filter(|_| !is_known)?);
        Some(Pair { config: index, predicted: score(forecast.speedups[index]), measured })
    };
    Ok(menu.configs.iter().enumerate().skip(1).filter_map(pair).collect())
}

fn thousandths(value: f64) -> i32 {
    (1000.0 * value).round() as i32
}

impl Line {
    /// Least squares, with one slope for all configurations and an intercept for each.
    fn through(pairs: &[Pair], configs: usize) -> Line {
        let means = |value: &dyn Fn(&Pair) -> f64| {
            let mut totals = vec![(0.0, 0.0); configs];
            for pair in pairs {
                totals[pair.config].0 += value(pair);
                totals[pair.config].1 += 1.0;
            }
            Vec::from_iter(totals.into_iter().map(|(sum, count)| sum / f64::max(count, 1.0)))
        };
        let (predicted, measured) = (means(&|it| it.predicted), means(&|it| it.measured));
        let x = |pair: &Pair| pair.predicted - predicted[pair.config];
        let y = |pair: &Pair| pair.measured - measured[pair.config];
        let spread: f64 = pairs.iter().map(|it| x(it) * x(it)).sum();
        let slope =
            pairs.iter().map(|it| x(it) * y(it)).sum::<f64>() / spread.max(f64::MIN_POSITIVE);
        let trust = slope.clamp(0.0, 1.0);
        Line {
            trust,
            intercepts: (0..configs).map(|at| measured[at] - trust * predicted[at]).collect(),
            variances: means(&|it| (y(it) - trust * x(it)).powi(2)),
        }
    }

    fn lowered(&self, caution: f64) -> Calibration {
        let offset = |(intercept, variance): (&f64, &f64)| intercept - caution * variance.sqrt();
        Calibration {
            trust: thousandths(self.trust),
            offsets: self
                .intercepts
                .iter()
                .zip(&self.variances)
                .map(offset)
                .map(thousandths)
                .collect(),
            by_pace: Vec::new(),
        }
    }

    /// The mean error of one configuration near a pace, less so many of its standard deviations.
    fn offset_at(&self, verdicts: &[&Verdict], config: usize, pace: f64, caution: f64) -> f64 {
        let (mut total, mut errors) = (PRIOR_REGIONS, 0.0);
        let mut squares = PRIOR_REGIONS * self.variances[config];
        for verdict in verdicts {
            let Some(pair) = verdict.pairs.iter().find(|it| it.config == config) else { continue };
            let apart = (verdict.pace.clamp(PACES[0], PACES[PACES.len() - 1]) - pace) / LIKE_PACE;
            let weight = verdict.weight * libm::exp(-apart * apart / 2.0);
            let error = pair.measured - self.trust * pair.predicted - self.intercepts[config];
            total += weight;
            errors += weight * error;
            squares += weight * error * error;
        }
        let mean = errors / total;
        mean - caution * (squares / total - mean * mean).max(0.0).sqrt()
    }
}

fn by_pace(verdicts: &[&Verdict], configs: usize, caution: f64) -> Calibration {
    let pairs = Vec::from_iter(verdicts.iter().flat_map(|it| &it.pairs).copied());
    let line = Line::through(&pairs, configs);
    let offsets =
        |config| PACES.map(|pace| thousandths(line.offset_at(verdicts, config, pace, caution)));
    Calibration { by_pace: (0..configs).map(offsets).collect(), ..line.lowered(0.0) }
}

/// The measured speedup of what `calibration` would choose.
fn outcome(verdict: &Verdict, calibration: &Calibration) -> f64 {
    let expected = |it: &Pair| speedup(calibration.apply(it.config, it.predicted, verdict.pace));
    let speedups = [1.0].into_iter().chain(verdict.pairs.iter().map(expected)).collect();
    let best = Forecast { speedups, profile_gain: 0 }.best();
    best.checked_sub(1).map_or(1.0, |index| speedup(verdict.pairs[index].measured))
}

/// Each caution is tried on each trial's regions, with the offsets of the other trials'.
fn for_one_run(verdicts: &[Verdict], configs: usize, most_slowed: f64) -> Calibration {
    let gain = |caution: f64| {
        let mut speedups = Vec::new();
        for judged in verdicts.chunk_by(|a, b| a.trial == b.trial) {
            let is_alone = judged.len() == verdicts.len();
            let others = verdicts.iter().filter(|it| is_alone || it.trial != judged[0].trial);
            let calibration = by_pace(&Vec::from_iter(others), configs, caution);
            speedups.extend(judged.iter().map(|verdict| outcome(verdict, &calibration)));
        }
        let slowed = speedups.iter().filter(|&&speedup| speedup < CLOSE).count();
        let gain: f64 = speedups.iter().map(|&speedup| libm::log(speedup)).sum();
        (gain > 0.0 && slowed as f64 <= most_slowed * speedups.len() as f64).then_some(gain)
    };
    let cautions = CAUTIONS.map(|tenths| f64::from(tenths) / 10.0);
    let safe = cautions.filter_map(|caution| Some((gain(caution)?, caution)));
    match safe.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, caution)) => by_pace(&Vec::from_iter(verdicts), configs, caution),
        None => Calibration::plain(0, configs),
    }
}

/// The log speedup that other programs can count on, given these of programs' regions. The regions
/// of one program are near copies, so they count as one.
pub fn sure_gain<'a>(speedups: impl Iterator<Item = (&'a str, f64)>) -> f64 {
    let mut programs: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    speedups.for_each(|(program, it)| programs.entry(program).or_default().push(libm::log(it)));
    let mean = |values: &Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    let gains = Vec::from_iter(programs.values().map(mean));
    let (gain, count) = (mean(&gains), gains.len() as f64);
    let variance = gains.iter().map(|it| (it - gain).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
    gain - SURE * (variance / count).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_regions_of_one_program_do_not_make_a_gain_sure() {
        let others = [("b", 0.9), ("c", 1.0), ("d", 1.05)];
        assert!(sure_gain([("a", 1.3); 40].into_iter().chain(others)) < 0.0);
        assert!(sure_gain([("a", 1.3), ("b", 1.1), ("c", 1.2), ("d", 1.05)].into_iter()) > 0.0);
    }

    fn fitted(scores: [(f64, f64); 4]) -> Calibration {
        let pairs = scores.map(|(predicted, measured)| Pair { config: 1, predicted, measured });
        Line::through(&pairs, 2).lowered(CAUTION)
    }

    #[test]
    fn a_model_is_believed_as_far_as_it_was_right() {
        let right = fitted([(1.0, 1.25), (-1.0, -0.75), (1.0, 1.25), (-1.0, -0.75)]);
        assert_eq!(right, Calibration { trust: 1000, offsets: vec![0, 250], by_pace: Vec::new() });
        let guessing = fitted([(1.0, 1.25), (-1.0, 1.25), (1.0, -0.75), (-1.0, -0.75)]);
        assert_eq!(guessing, Calibration { trust: 0, offsets: vec![0, -250], by_pace: Vec::new() });
    }

    #[test]
    fn one_run_is_heeded_only_at_a_pace_where_it_slows_few() {
        // Short regions always gain. Long ones gain on average, but a third of them lose.
        let verdict = |number: usize| {
            let is_short = number.is_multiple_of(2);
            let measured = if is_short || !number.is_multiple_of(3) { 1.0 } else { -1.0 };
            let pairs = vec![Pair { config: 1, predicted: 0.0, measured }];
            Verdict {
                trial: number / 12,
                pace: if is_short { 13.0 } else { 25.0 },
                weight: 1.0,
                pairs,
            }
        };
        let verdicts = Vec::from_iter((0..36).map(verdict));
        let calibration = for_one_run(&verdicts, 2, MOST_SLOWED);
        assert!(outcome(&verdicts[0], &calibration) > 1.2);
        assert_eq!(outcome(&verdicts[1], &calibration), 1.0);
    }
}
