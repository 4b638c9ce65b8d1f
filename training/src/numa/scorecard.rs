//! What a model's choices are worth on a table, beside the oracle and plain baselines.

use super::dataset::{Case, Dataset};
use crate::statistics::{best, geometric_mean};
use crate::table;
use anyhow::Result;
use auspex_policy::numa::{Advisor, Config, Forecast, Profile, best_for_all, probes};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;

/// The most regions that the hybrid model may profile.
pub const PROFILED_SHARE: f64 = 0.3;
/// A choice with this share of another's speed is as good.
pub const CLOSE: f64 = 0.95;

/// Each model's choice for one case, as a column of the table.
pub struct Outcome<'a> {
    pub case: &'a Case,
    /// The static model's.
    pub fixed: Config,
    pub dynamic: Config,
    pub one_run: Config,
    /// The static model's one choice for the case's program.
    whole_program: Config,
    best_on_menu: Config,
    /// What it expects of the probes, after one run.
    pub profile_gain: i32,
    wants_profile: bool,
}

#[derive(Serialize)]
pub struct Score {
    /// Geometric mean over the default.
    pub speedup: f64,
    /// The share of choices that are close to the oracle's.
    pub accuracy: f64,
    slowed: f64,
    /// Its speedup less 1, over the dynamic model's.
    share_of_dynamic_gain: Option<f64>,
}

#[derive(Serialize)]
pub struct Scorecard {
    #[serde(rename = "static")]
    pub fixed: Score,
    hybrid: Score,
    pub dynamic: Score,
    pub dynamic_from_one_run: Score,
    static_by_program: Score,
    best_single: Score,
    best_probe: Score,
    best_on_menu: Score,
    oracle: Score,
    best_single_configuration: Config,
    profiled_share: f64,
    choices: Vec<Choice>,
}

#[derive(Serialize)]
struct Choice {
    program: String,
    region: String,
    #[serde(rename = "static")]
    fixed: Config,
    dynamic: Config,
    one_run: Config,
    profiled: bool,
}

fn fastest(case: &Case, configs: impl IntoIterator<Item = Config>) -> Config {
    best(configs, |&config| case.speedup(config)).expect("there is a default")
}

impl Outcome<'_> {
    pub fn speedup(&self, config: Config) -> f64 {
        self.case.speedup(config)
    }
}

/// The menu is scaled to the table's machine. What the table has no column for is not on offer.
pub fn outcomes<'a>(
    advisor: &Advisor,
    dataset: &Dataset,
    cases: &[&'a Case],
) -> Result<Vec<Outcome<'a>>> {
    let menu = &advisor.menu;
    let scaled = menu.configs.iter().map(|it| it.scaled(menu.default_config(), dataset.default));
    let columns = [dataset.default].into_iter().chain(scaled.skip(1));
    let offered: Vec<(usize, Config)> =
        columns.enumerate().filter(|(_, config)| dataset.configs.contains(config)).collect();
    let forecast = |case: &Case, profile: Option<Profile>| -> Result<Forecast> {
        let Some(region) = case.forms.first() else {
            return Ok(Forecast { speedups: vec![1.0; offered.len()], profile_gain: 0 });
        };
        let all = advisor.forecast(region, profile.as_ref())?;
        Ok(Forecast { speedups: offered.iter().map(|it| all.speedups[it.0]).collect(), ..all })
    };
    let fixed = cases.par_iter().map(|case| forecast(case, None)).collect::<Result<Vec<_>>>()?;
    let mut programs: BTreeMap<&str, Vec<(f64, &Forecast)>> = BTreeMap::new();
    for (case, forecast) in cases.iter().zip(&fixed) {
        let weight = case.forms.first().map_or(0.0, |region| region.weight());
        programs.entry(&case.program).or_default().push((weight, forecast));
    }
    let outcome = |(&case, fixed): (&&'a Case, &Forecast)| {
        let one_run = forecast(case, Some(case.profile.without_probes()))?;
        let program = programs[case.program.as_str()].iter().copied();
        Ok(Outcome {
            case,
            fixed: offered[fixed.best()].1,
            dynamic: offered[forecast(case, Some(case.profile))?.best()].1,
            one_run: offered[one_run.best()].1,
            whole_program: offered[best_for_all(program).0].1,
            best_on_menu: fastest(case, offered.iter().map(|it| it.1)),
            profile_gain: one_run.profile_gain,
            wants_profile: one_run.is_worth_profiling(menu),
        })
    };
    cases.par_iter().zip(&fixed).map(outcome).collect()
}

/// Those that the model asks for, up to the limit, with the largest expected gains first.
fn profiled(outcomes: &[Outcome]) -> Vec<bool> {
    let mut asking: Vec<usize> =
        (0..outcomes.len()).filter(|&it| outcomes[it].wants_profile).collect();
    asking.sort_by_key(|&index| -outcomes[index].profile_gain);
    asking.truncate((PROFILED_SHARE * outcomes.len() as f64) as usize);
    (0..outcomes.len()).map(|index| asking.contains(&index)).collect()
}

impl Scorecard {
    pub fn of(outcomes: &[Outcome], dataset: &Dataset) -> Scorecard {
        let each = |pick: &dyn Fn(&Outcome) -> Config| Vec::from_iter(outcomes.iter().map(pick));
        let mean = |picks: &[Config]| {
            geometric_mean(outcomes.iter().zip(picks).map(|(it, &pick)| it.speedup(pick)))
        };
        let oracle = each(&|it| fastest(it.case, it.case.speedups.keys().copied()));
        let dynamic_gain = mean(&each(&|it| it.dynamic)) - 1.0;
        let score = |picks: &[Config]| {
            let share = |counts: fn(f64, f64) -> bool| {
                let judged = outcomes.iter().zip(picks).zip(&oracle);
                let hits = judged
                    .filter(|((it, pick), best)| counts(it.speedup(**pick), it.speedup(**best)));
                hits.count() as f64 / outcomes.len() as f64
            };
            Score {
                speedup: mean(picks),
                accuracy: share(|speedup, best| speedup >= CLOSE * best),
                slowed: share(|speedup, _| speedup < CLOSE),
                share_of_dynamic_gain: (dynamic_gain > 0.0)
                    .then(|| (mean(picks) - 1.0) / dynamic_gain),
            }
        };

        let always_ran =
            |config: &Config| outcomes.iter().all(|it| it.case.speedups.contains_key(config));
        let singles = dataset.configs.iter().copied().filter(always_ran);
        let single = best(singles, |&it| mean(&each(&|_| it))).expect("the default always ran");
        let probed = probes(dataset.default).into_iter().chain([dataset.default]);
        let profiled = profiled(outcomes);
        let marked = || outcomes.iter().zip(profiled.iter().copied());
        let hybrid = marked().map(|(it, profiled)| if profiled { it.dynamic } else { it.one_run });
        let choice = |(it, profiled): (&Outcome, bool)| Choice {
            program: it.case.program.clone(),
            region: it.case.name.clone(),
            fixed: it.fixed,
            dynamic: it.dynamic,
            one_run: it.one_run,
            profiled,
        };
        Scorecard {
            fixed: score(&each(&|it| it.fixed)),
            hybrid: score(&Vec::from_iter(hybrid)),
            dynamic: score(&each(&|it| it.dynamic)),
            dynamic_from_one_run: score(&each(&|it| it.one_run)),
            static_by_program: score(&each(&|it| it.whole_program)),
            best_single: score(&each(&|_| single)),
            best_probe: score(&each(&|it| fastest(it.case, probed.clone()))),
            best_on_menu: score(&each(&|it| it.best_on_menu)),
            oracle: score(&oracle),
            best_single_configuration: single,
            profiled_share: marked().filter(|it| it.1).count() as f64 / outcomes.len() as f64,
            choices: marked().map(choice).collect(),
        }
    }

    pub fn table(&self) -> String {
        let percent = |share| table::percent(share, 0);
        let rows = [
            (format!("Best single, {}", self.best_single_configuration), &self.best_single),
            ("Static, one choice for each program".into(), &self.static_by_program),
            ("Static".into(), &self.fixed),
            ("Dynamic, from one run".into(), &self.dynamic_from_one_run),
            (format!("Hybrid, more runs for {}", percent(self.profiled_share)), &self.hybrid),
            ("Fastest of the profile's runs".into(), &self.best_probe),
            ("Dynamic".into(), &self.dynamic),
            ("Oracle on the model's configurations".into(), &self.best_on_menu),
            ("Oracle".into(), &self.oracle),
        ];
        let row = |(name, score): (String, &Score)| {
            let of_gain = score.share_of_dynamic_gain.map(percent).unwrap_or_default();
            let speedup = format!("{:.3}", score.speedup);
            [name, speedup, of_gain, percent(score.accuracy), percent(score.slowed)]
        };
        let header = ["", "Speedup", "Of the dynamic gain", "Accuracy", "Slowed"];
        table::with_header(&header, rows.map(row))
    }
}
