//! The plain rules that a model's plans are compared with.

use super::dataset::{Case, Point};
use super::scorecard::{Briefing, Scorecard, describe, outcomes};
use crate::statistics::best;
use anyhow::Result;
use auspex_policy::openmp::ladder::Ladder;
use auspex_policy::openmp::{Config, Plan, work_threshold};
use serde::Serialize;

#[derive(Serialize)]
pub struct Rules {
    pub default: Scorecard,
    /// Chosen with hindsight, on the very rows that it is scored on.
    pub best_fixed_setting: String,
    pub best_fixed: Scorecard,
    pub work_threshold: Scorecard,
    /// The fastest choice at each size among those that plain code permits. No model does better.
    pub best_permitted: Scorecard,
}

impl Rules {
    pub fn of(cases: &[&Case], briefing: Briefing) -> Result<Rules> {
        let fixed = |config: Config| {
            let plan = |Ladder { region, machine, .. }: Ladder| {
                let applies = region.allowed.includes(config) && config.exists_on(machine.cores);
                Ok(Plan::always(if applies { config } else { Config::DEFAULT }))
            };
            outcomes(cases, briefing, plan).map(|outcomes| Scorecard::of(&outcomes))
        };
        let default = fixed(Config::DEFAULT)?;
        let mut best = (Config::DEFAULT, default.clone());
        for config in Config::CHOICES {
            let card = fixed(config)?;
            if card.speedup > best.1.speedup {
                best = (config, card);
            }
        }
        let threshold = |ladder: Ladder| Ok(work_threshold(ladder.region, ladder.machine));
        let mut permitted = Vec::new();
        for case in cases {
            permitted.extend(outcomes(&[case], briefing, |it| Ok(best_permitted(case, it)))?);
        }
        Ok(Rules {
            best_permitted: Scorecard::of(&permitted),
            default,
            best_fixed_setting: describe(best.0),
            best_fixed: best.1,
            work_threshold: Scorecard::of(&outcomes(cases, briefing, threshold)?),
        })
    }

    pub fn table_with<'a>(
        &self,
        models: impl IntoIterator<Item = (&'a str, &'a Scorecard)>,
    ) -> String {
        let fixed = format!("Best fixed setting: {}", self.best_fixed_setting);
        let mut cards = vec![
            ("Default", &self.default),
            (fixed.as_str(), &self.best_fixed),
            ("Work threshold", &self.work_threshold),
        ];
        models.into_iter().for_each(|model| cards.push(model));
        cards.push(("Best permitted, with hindsight", &self.best_permitted));
        Scorecard::table(cards)
    }
}

fn best_permitted(case: &Case, ladder: Ladder) -> Plan {
    let step = |point: &Point| {
        let work = point.sample.work;
        let permitted = Config::CHOICES.into_iter().filter(|&config| ladder.permits(config, work));
        let speedup = |config: &Config| point.speedup(*config, ladder.machine).unwrap_or(0.0);
        (
            work.next_up(),
            best(permitted.chain([Config::DEFAULT]), speedup).unwrap_or(Config::DEFAULT),
        )
    };
    Plan { below: case.points.iter().map(step).collect(), otherwise: Config::DEFAULT }
}
