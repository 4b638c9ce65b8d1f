//! The card beside `openmp.onnx`: its command, which of its data are measured, and its trial.

use super::dataset::{Case, Dataset, programs};
use super::lesson::{MEASURED, SIMULATED};
use super::scorecard::Scorecard;
use crate::learn::command_line;
use crate::models::{Model, save};
use crate::table::plain;
use anyhow::Result;
use auspex_policy::openmp::{SCHEMA, inputs::DESIGN};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::path::Path;

pub struct Card<'a> {
    dataset: &'a Dataset,
    compiler: &'a str,
    /// How many the vector view was learned from, unless it is the starting model's.
    pub unlabelled_graphs: Option<usize>,
    pub trial: Option<Trial<'a>>,
}

pub struct Trial<'a> {
    pub judged: Vec<&'a Case>,
    /// Whether training left the judged programs out.
    pub is_apart: bool,
    /// Of the starting model and the trained one, each on the table's machine and the generic one.
    pub scores: [[Scorecard; 2]; 2],
}

impl Trial<'_> {
    pub fn wins(&self) -> bool {
        let [start, trained] = self.scores.each_ref().map(|[own, any]| own.speedup * any.speedup);
        trained > start
    }

    fn section(&self) -> String {
        let count = programs(&self.judged).len();
        let method = if self.is_apart {
            format!(
                "Measured times of {count} programs that the trial model is not trained on. \
                 A starting model may have been."
            )
        } else {
            "The table is too small to split, so these are the programs trained on.".to_owned()
        };
        let names = [
            "Starting model",
            "Starting model, generic machine",
            "Trial model",
            "Trial model, generic machine",
        ];
        let table = Scorecard::table(names.into_iter().zip(self.scores.as_flattened()));
        format!("\n## Trial\n\n{method}\n\n{table}")
    }
}

impl<'a> Card<'a> {
    pub fn new(dataset: &'a Dataset, compiler: &'a str) -> Card<'a> {
        Card { dataset, compiler, unlabelled_graphs: None, trial: None }
    }

    pub fn verdict(&self) -> String {
        let Some(trial) = &self.trial else {
            return "the starting model, not trained further".into();
        };
        let [start, trained] = trial.scores.each_ref().map(|[own, _]| 100.0 * own.oracle_share);
        if trial.wins() {
            format!(
                "a model trained on all programs, whose trial got {trained:.1}% of the oracle's \
                 speed where the starting model got {start:.1}%"
            )
        } else {
            format!(
                "the starting model, which gets {start:.1}% of the oracle's speed and was not beaten"
            )
        }
    }

    fn measured(&self) -> String {
        let cases = self.dataset.all();
        let points = cases.iter().flat_map(|case| &case.points);
        let machine = |case: &&Case| {
            let machine = &case.machine;
            let chunk_ns = machine.dispatch_ns;
            format!("{} ({} cores, {chunk_ns:.0} ns a dynamic chunk)", machine.name, machine.cores)
        };
        format!(
            "{} times of {} regions of {} programs, on {}",
            points.map(|point| point.ns.len()).sum::<usize>(),
            BTreeSet::from_iter(cases.iter().map(|case| (&case.program, &case.name))).len(),
            programs(&cases).len(),
            Vec::from_iter(cases.iter().map(machine).collect::<BTreeSet<_>>()).join(", "),
        )
    }

    /// Writes the model too.
    pub fn write(&self, folder: &Path, model: &[u8]) -> Result<()> {
        let [measured, simulated] =
            [MEASURED, SIMULATED].map(|counts| counts.iter().sum::<usize>());
        let simulation = format!(
            "{simulated} in {} training examples, from those regions' times: all that the model \
             learns here about any other machine, and about sizes outside the table",
            measured + simulated
        );
        let vector_view =
            self.unlabelled_graphs.map_or("the starting model's".to_owned(), |count| {
                format!("learned from {count} unlabelled graphs")
            });
        let facts = [
            ("Command", format!("`{}`", command_line())),
            ("Compiler", self.compiler.to_owned()),
            ("Feature schema", DESIGN.hash()),
            ("Measured", self.measured()),
            ("Simulated", simulation),
            ("Vector view", vector_view),
            ("SHA-256", format!("{:x}", Sha256::digest(model))),
            ("Kept", self.verdict()),
        ];
        let skipped = self.dataset.skipped.iter().map(|reason| ("Skipped", reason.clone()));
        let mut text = format!("# Model card: {}\n\n", SCHEMA.model_file_name());
        for (name, value) in facts.into_iter().chain(skipped) {
            text += &format!("- {name}: {}\n", plain(&value));
        }
        text.extend(self.trial.as_ref().map(Trial::section));
        save(folder, &[Model { schema: &SCHEMA, bytes: model.to_vec(), card: text, curve: None }])
    }
}
