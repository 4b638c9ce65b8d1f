//! What the card beside `device.onnx` says: whether its times are measured, and its trials.

use super::dataset::{Case, Dataset};
use super::scorecard::Scorecard;
use crate::fit::folds::programs;
use crate::models::card::{Card, NOT_TRAINED};
use crate::models::standing::Standing;
use auspex_policy::device::{inputs::DESIGN, table::Labels};

pub struct Trial<'a> {
    pub judged_on: &'static str,
    pub judged: Vec<&'a Case>,
    /// Of the starting model and the trained one.
    pub scores: [Scorecard; 2],
    pub standing: Option<Standing>,
}

impl Trial<'_> {
    pub fn wins(&self) -> bool {
        let [start, trained] = self.scores.map(|card| card.accuracy * card.speedup);
        trained > start
    }

    fn section(&self) -> String {
        let named = [("Starting model", self.scores[0]), ("Trial model", self.scores[1])];
        let (rows, programs) = (self.judged.len(), programs(&self.judged).len());
        let table = Scorecard::table(&self.judged, &named);
        format!(
            "\n## Trial on {}\n\n{rows} rows of {programs} programs.\n\n{table}",
            self.judged_on
        )
    }
}

fn verdict(trial: &Trial) -> String {
    let [start, trained] = trial.scores.map(|card| 100.0 * card.accuracy);
    if trial.wins() {
        format!(
            "a model trained on all rows, whose trial is right on {trained:.1}% of {}, where the \
             starting model is on {start:.1}%",
            trial.judged_on
        )
    } else {
        format!("the starting model, which is right on {start:.1}% of the rows and was not beaten")
    }
}

/// `labels` are those of the model that is kept.
pub fn card(dataset: &Dataset, trials: &[Trial], labels: Labels) -> Card {
    let cases = dataset.all();
    let simulated = cases.iter().filter(|case| case.row.is_simulated).count();
    let table = format!(
        "{} measured rows and {simulated} rows of a roofline simulation, of {} programs",
        cases.len() - simulated,
        programs(&cases).len()
    );
    let kept = cases.iter().filter(|case| case.row.kept > 0).count();
    Card {
        compiler: dataset.compiler.clone(),
        facts: vec![
            ("Feature schema", DESIGN.hash()),
            ("Table", table),
            ("Rows with data kept on the device", kept.to_string()),
            ("This file is", labels.description().into()),
        ],
        verdict: trials.last().map_or(NOT_TRAINED.into(), verdict),
        notes: ("Skipped", dataset.unreadable.clone()),
        results: trials.iter().map(Trial::section).collect(),
        standing: trials.first().and_then(|trial| trial.standing.clone()),
        ..Card::default()
    }
}
