//! The card beside `device.onnx`: its command, whether its times are measured, and its trials.

use super::dataset::{Case, Dataset, programs};
use super::scorecard::Scorecard;
use crate::learn::command_line;
use crate::models::{Model, save};
use crate::table::plain;
use anyhow::Result;
use auspex_policy::device::{SCHEMA, inputs::DESIGN, model};
use sha2::{Digest, Sha256};
use std::path::Path;

pub struct Card<'a> {
    pub dataset: &'a Dataset,
    pub trials: Vec<Trial<'a>>,
}

pub struct Trial<'a> {
    pub judged_on: &'static str,
    pub judged: Vec<&'a Case>,
    /// Of the starting model and the trained one.
    pub scores: [Scorecard; 2],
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

impl Card<'_> {
    pub fn is_beaten(&self) -> bool {
        self.trials.iter().any(Trial::wins)
    }

    pub fn verdict(&self) -> String {
        let Some(trial) = self.trials.last() else {
            return "the starting model, not trained further".into();
        };
        let [start, trained] = trial.scores.map(|card| 100.0 * card.accuracy);
        if trial.wins() {
            format!(
                "a model trained on all rows, whose trial is right on {trained:.1}% of {}, where the \
                 starting model is on {start:.1}%",
                trial.judged_on
            )
        } else {
            format!(
                "the starting model, which is right on {start:.1}% of the rows and was not beaten"
            )
        }
    }

    /// Writes the model too.
    pub fn write(&self, folder: &Path, model: &[u8]) -> Result<()> {
        let cases = self.dataset.all();
        let simulated = cases.iter().filter(|case| case.row.is_simulated).count();
        let table = format!(
            "{} measured rows and {simulated} rows of a roofline simulation, of {} programs",
            cases.len() - simulated,
            programs(&cases).len()
        );
        let facts = [
            ("Command", format!("`{}`", command_line())),
            ("Compiler", plain(&self.dataset.compiler)),
            ("Feature schema", DESIGN.hash()),
            ("Table", table),
            ("This file is", model::labels(model)?.description().into()),
            ("SHA-256", format!("{:x}", Sha256::digest(model))),
            ("Kept", self.verdict()),
        ];
        let skipped = self.dataset.unreadable.iter().map(|reason| ("Skipped", reason.clone()));
        let mut text = format!("# Model card: {}\n\n", SCHEMA.model_file_name());
        text.extend(
            facts.into_iter().chain(skipped).map(|(name, value)| format!("- {name}: {value}\n")),
        );
        text.extend(self.trials.iter().map(Trial::section));
        save(folder, &[Model { schema: &SCHEMA, bytes: model.to_vec(), card: text, curve: None }])
    }
}
