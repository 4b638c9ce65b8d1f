//! All that a report says. Its JSON form is described in `docs/reference/report.md`.

use super::advice::Advice;
use super::attribution;
use super::comparison::Comparison;
use super::decisions::{Decision, Journal, Tally};
use super::regressions::{self, Regression};
use super::remarks::Remark;
use auspex_training::curve::Curve;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
struct Stamp {
    format: &'static str,
    version: u32,
    attribution_method: &'static str,
}

impl Default for Stamp {
    fn default() -> Stamp {
        Stamp { format: "auspex-report", version: 1, attribution_method: attribution::METHOD }
    }
}

#[derive(Default, Serialize)]
pub struct Report {
    #[serde(flatten)]
    stamp: Stamp,
    /// What was compared.
    pub subject: String,
    /// `None` in a report of training alone.
    #[serde(flatten)]
    pub comparison: Option<Comparison>,
    pub regressions: Vec<Regression>,
    pub tallies: BTreeMap<&'static str, Tally>,
    pub decisions: Vec<Decision>,
    pub advice: Vec<Advice>,
    pub training: Vec<Curve>,
    pub exceeded_limits: Vec<String>,
    /// What the report lacks, and how to get it.
    pub notes: Vec<String>,
    /// Files left out of both sides, each with the reason.
    pub skipped: BTreeMap<String, String>,
    /// Why the sizes may not be those of the whole build.
    #[serde(skip)]
    pub doubts: Vec<String>,
}

impl Report {
    /// Adds one linked project, with its logs.
    pub fn add_project(&mut self, mut comparison: Comparison, mut journal: Journal) {
        super::heat::add(&mut comparison, &journal.heat);
        let first = self.comparison.as_ref().map_or(0, |earlier| earlier.symbols.len());
        let index = comparison.index();
        let grown = regressions::find(&comparison.symbols, &index, &journal.decisions);
        self.regressions
            .extend(grown.into_iter().map(|it| Regression { row: first + it.row, ..it }));
        self.regressions.sort_by_key(|regression| -regression.net_bytes);
        for decision in &mut journal.decisions {
            decision.row = index.find(&decision.module, &decision.symbol).map(|row| first + row);
        }
        self.decisions.extend(journal.decisions);
        for (policy, tally) in journal.tallies {
            self.tallies.entry(policy).or_default().add(tally);
        }
        match &mut self.comparison {
            Some(earlier) => earlier.extend(comparison),
            None => self.comparison = Some(comparison),
        }
    }

    /// Where advice files were given for a policy, its remarks would only repeat them.
    pub fn add_advice(&mut self, remarks: &[Remark]) {
        let is_new = |it: &Advice| self.advice.iter().all(|known| known.policy != it.policy);
        let advice: Vec<Advice> = remarks.iter().filter_map(Advice::of).filter(is_new).collect();
        self.advice.extend(advice);
    }
}
