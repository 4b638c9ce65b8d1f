//! All that a report says. Its JSON form is described in `docs/reference/report.md`.

use super::advice::Advice;
use super::attribution;
use super::comparison::Comparison;
use super::decisions::{Decision, Journal, Tally};
use super::image::{Image, Measured};
use super::regressions::{self, Regression};
use super::remarks::Remark;
use super::rival::Rival;
use auspex_corpus::command::Changes;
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
    /// The build's own compiler first, and Auspex last.
    pub images: Vec<Image>,
    pub own_compiler: Option<Rival>,
    /// What became of the build's options for clang.
    pub flags: Changes,
    /// The lines that give the build this result.
    pub adopt: Vec<String>,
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
    /// Of a mistake that loses the gain.
    pub fn warn(&mut self, sentence: String) {
        if !self.notes.contains(&sentence) {
            eprintln!("warning: {}", auspex_training::table::plain(&sentence));
            self.notes.push(sentence);
        }
    }

    /// Adds one project's figures: by its `own` compiler, if any, and from stock to Auspex.
    pub fn add_builds(&mut self, own: &[Measured], series: &[Measured]) {
        let ends = series.first().into_iter().chain(series[1..].last());
        for image in own.iter().chain(ends).map(|measured| measured.image.clone()) {
            match self.images.iter_mut().find(|earlier| earlier.build == image.build) {
                Some(earlier) => earlier.add(image),
                None => self.images.push(image),
            }
        }
        let best = own.iter().min_by_key(|it| (!it.image.fits, it.image.flash_bytes));
        let rival = best.zip(series.last()).map(|(own, auspex)| Rival::of(own, &auspex.program));
        match (&mut self.own_compiler, rival) {
            (Some(earlier), Some(rival)) => earlier.add(rival.bytes, rival.wins),
            (earlier, rival) => *earlier = rival,
        }
    }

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

    /// A sentence for each kind of change to the build's options.
    pub fn changes_in_words(&self) -> Vec<String> {
        let Changes { dropped, replaced, objections } = &self.flags;
        let dropped = Vec::from_iter(dropped.iter().map(String::as_str)).join(" ");
        let dropped = (!dropped.is_empty()).then(|| format!("Dropped for clang: {dropped}"));
        let replaced = replaced.iter().map(|(old, new)| format!("{old} became {new}"));
        dropped
            .into_iter()
            .chain(replaced)
            .chain(objections.iter().map(|it| format!("Take care: {it}")))
            .collect()
    }

    /// Where advice files were given for a policy, its remarks would only repeat them.
    pub fn add_advice(&mut self, remarks: &[Remark]) {
        let is_new = |it: &Advice| self.advice.iter().all(|known| known.policy != it.policy);
        let advice: Vec<Advice> = remarks.iter().filter_map(Advice::of).filter(is_new).collect();
        self.advice.extend(advice);
    }
}
