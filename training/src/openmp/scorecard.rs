//! How plans fare against measured run times.

use super::dataset::Case;
use crate::statistics::mean;
use crate::table::{percent, with_header};
use anyhow::Result;
use auspex_policy::machine::Machine;
use auspex_policy::openmp::ladder::Ladder;
use auspex_policy::openmp::{Config, Plan, Profile};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;

/// A choice within this share of the best speed counts as right. Timings are about as noisy.
const TIE: f64 = 0.95;

/// What the compiler is told.
#[derive(Clone, Copy)]
pub struct Briefing {
    /// It plans for the generic machine, not for the table's.
    pub generic: bool,
    /// It has the timings of each region's middle size.
    pub profile: bool,
}

impl Briefing {
    /// For the table's machine, and for the generic one.
    pub const WITHOUT_PROFILE: [Briefing; 2] =
        [Briefing { generic: false, profile: false }, Briefing { generic: true, profile: false }];
}

/// One case at one size.
#[derive(Clone, Serialize)]
pub struct Outcome {
    pub program: String,
    pub region: String,
    pub work: f64,
    pub choice: String,
    pub speedup: f64,
    pub oracle_speedup: f64,
    /// If not, it counts as the slowest that was.
    pub is_measured: bool,
}

/// Means are taken over each program's outcomes, and then over programs. Those of speeds are
/// geometric.
#[derive(Clone, Serialize)]
pub struct Scorecard {
    pub accuracy: f64,
    pub speedup: f64,
    pub oracle_speedup: f64,
    pub oracle_share: f64,
    pub worst_program: String,
    pub worst_program_speedup: f64,
    /// The share of outcomes below 0.95 of the default's speed.
    pub slowed: f64,
    pub unmeasured_choices: usize,
}

pub fn describe(config: Config) -> String {
    match config.team_divisor {
        1 => config.schedule.name().to_owned(),
        divisor => format!("{} on 1/{divisor} of the cores", config.schedule.name()),
    }
}

pub fn outcomes(
    cases: &[&Case],
    briefing: Briefing,
    planner: impl Fn(Ladder) -> Result<Plan> + Sync,
) -> Result<Vec<Outcome>> {
    let generic = Machine::generic();
    let of_case = |case: &&Case| {
        let machine = if briefing.generic { &generic } else { &case.machine };
        let middle = &case.points[case.points.len() / 2].sample;
        let profile = &Profile(briefing.profile.then(|| middle.clone()).into_iter().collect());
        let plan = match &case.region {
            Some(region) => planner(Ladder { region, machine, profile })?,
            None => Plan::always(Config::DEFAULT),
        };
        let outcomes = case.points.iter().map(|point| {
            let config = plan.at(point.sample.work);
            let speedup = point.speedup(config, machine);
            Outcome {
                program: case.program.clone(),
                region: case.name.clone(),
                work: point.sample.work,
                choice: describe(config),
                speedup: speedup.unwrap_or_else(|| point.speedups().fold(1.0, f64::min)),
                oracle_speedup: point.speedups().fold(1.0, f64::max),
                is_measured: speedup.is_some(),
            }
        });
        Ok(outcomes.collect())
    };
    Ok(cases.par_iter().map(of_case).collect::<Result<Vec<Vec<Outcome>>>>()?.concat())
}

impl Scorecard {
    /// There must be at least one outcome.
    pub fn of(outcomes: &[Outcome]) -> Scorecard {
        let mut programs: BTreeMap<&str, Vec<&Outcome>> = BTreeMap::new();
        for outcome in outcomes {
            programs.entry(&outcome.program).or_default().push(outcome);
        }
        let by_program = |value: fn(&Outcome) -> f64| {
            programs.values().map(move |outcomes| mean(outcomes.iter().copied().map(value)))
        };
        let log_speedups = by_program(|outcome| libm::log(outcome.speedup));
        let speedup = libm::exp(mean(log_speedups.clone()));
        let oracle_speedup =
            libm::exp(mean(by_program(|outcome| libm::log(outcome.oracle_speedup))));
        let worst = log_speedups.zip(programs.keys()).min_by(|a, b| a.0.total_cmp(&b.0));
        let (worst, worst_program) = worst.expect("there are outcomes");
        Scorecard {
            accuracy: mean(by_program(|it| f64::from(it.speedup >= TIE * it.oracle_speedup))),
            speedup,
            oracle_speedup,
            oracle_share: speedup / oracle_speedup,
            worst_program: worst_program.to_string(),
            worst_program_speedup: libm::exp(worst),
            slowed: mean(by_program(|outcome| f64::from(outcome.speedup < TIE))),
            unmeasured_choices: outcomes.iter().filter(|outcome| !outcome.is_measured).count(),
        }
    }

    /// One row for each named card.
    pub fn table<'a>(cards: impl IntoIterator<Item = (&'a str, &'a Scorecard)>) -> String {
        let header = ["Decider", "Speedup", "Of the oracle", "Accuracy", "Slowed", "Worst program"];
        let row = |(name, card): (&str, &Scorecard)| {
            [
                name.to_owned(),
                format!("{:.3}", card.speedup),
                percent(card.oracle_share, 1),
                percent(card.accuracy, 1),
                percent(card.slowed, 1),
                format!("{} {:.3}", card.worst_program, card.worst_program_speedup),
            ]
        };
        with_header(&header, cards.into_iter().map(row))
    }
}
