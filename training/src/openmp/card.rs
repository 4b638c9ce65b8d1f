//! What the card beside `openmp.onnx` says: which of its data are measured, and its trial.

use super::dataset::{Case, Dataset};
use super::lesson::{MEASURED, PERSISTENT_EVERY, SIMULATED};
use super::scorecard::Scorecard;
use crate::fit::folds::programs;
use crate::models::card::{Card, NOT_TRAINED};
use crate::models::standing::Standing;
use auspex_policy::machine::Machine;
use auspex_policy::openmp::inputs::DESIGN;
use std::collections::BTreeSet;

pub struct Trial<'a> {
    pub judged: Vec<&'a Case>,
    /// Whether training left the judged programs out.
    pub is_apart: bool,
    /// Of the starting model and the trained one, each on the table's machine and the generic one.
    pub scores: [[Scorecard; 2]; 2],
    pub standing: Option<Standing>,
    /// How many the vector view was learned from, unless it is the starting model's.
    pub unlabelled_graphs: Option<usize>,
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

    fn verdict(&self) -> String {
        let [start, trained] = self.scores.each_ref().map(|[own, _]| 100.0 * own.oracle_share);
        if self.wins() {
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
}

fn measured(cases: &[&Case]) -> String {
    let points = cases.iter().flat_map(|case| &case.points);
    let machine = |case: &&Case| {
        let machine = &case.machine;
        let Machine { name, cores, fork_ns, dispatch_ns, .. } = machine;
        format!(
            "{name} ({cores} cores, {fork_ns:.0} ns a fork, {dispatch_ns:.0} ns a dynamic chunk)"
        )
    };
    format!(
        "{} times of {} regions of {} programs, on {}",
        points.map(|point| point.ns.len()).sum::<usize>(),
        BTreeSet::from_iter(cases.iter().map(|case| (&case.program, &case.name))).len(),
        programs(cases).len(),
        Vec::from_iter(cases.iter().map(machine).collect::<BTreeSet<_>>()).join(", "),
    )
}

pub fn card(dataset: &Dataset, compiler: &str, trial: Option<&Trial>) -> Card {
    let [real, simulated] = [MEASURED, SIMULATED].map(|counts| counts.iter().sum::<usize>());
    let (real, simulated) = (real * PERSISTENT_EVERY, simulated * (PERSISTENT_EVERY + 1));
    let simulation = format!(
        "{}% of the training examples, from those regions' times: all that the model learns here \
         about any other machine, about teams and sizes outside the table, and about regions with \
         more barriers",
        100 * simulated / (real + simulated)
    );
    let vector_view = match trial.and_then(|trial| trial.unlabelled_graphs) {
        Some(count) => format!("learned from {count} unlabelled graphs"),
        None => "the starting model's".to_owned(),
    };
    Card {
        compiler: compiler.into(),
        facts: vec![
            ("Feature schema", DESIGN.hash()),
            ("Measured", measured(&dataset.all())),
            ("Simulated", simulation),
            ("Vector view", vector_view),
        ],
        verdict: trial.map_or(NOT_TRAINED.into(), Trial::verdict),
        notes: ("Skipped", dataset.skipped.clone()),
        results: trial.map(Trial::section).unwrap_or_default(),
        standing: trial.and_then(|trial| trial.standing.clone()),
        ..Card::default()
    }
}
