//! The card beside `numa.onnx`: its command, whether its data are measured, and its trial.

use super::dataset::{Dataset, programs};
use super::learner::{Learned, Trial};
use super::scorecard::Scorecard;
use crate::learn::command_line;
use crate::models::{Model, save};
use crate::table::plain;
use anyhow::Result;
use auspex_policy::numa::{Menu, Origin, SCHEMA, inputs::DESIGN};
use sha2::{Digest, Sha256};
use std::path::Path;

pub fn verdict(learned: &Learned, dataset: &Dataset) -> String {
    let Some(trial) = &learned.trial else {
        return "the starting model, not trained further".into();
    };
    let [start, trained] = [&trial.start, &trial.trained].map(|outcomes| {
        let card = Scorecard::of(outcomes, dataset);
        format!("{:.3} static and {:.3} dynamic", card.fixed.speedup, card.dynamic.speedup)
    });
    if trial.wins() {
        format!(
            "a model whose trials got speedups of {trained}, against the starting model's {start}"
        )
    } else {
        format!("the starting model, whose speedups of {start} beat the trials' {trained}")
    }
}

fn data(dataset: &Dataset) -> String {
    let cases = Vec::from_iter(&dataset.cases);
    let origin = match dataset.origin {
        Origin::Simulated => "a simulation of two nodes, with no measurement of any NUMA machine",
        _ => "a table of measurements",
    };
    format!(
        "{origin}: {} rows of {} programs under {} configurations, in {} forms in all",
        cases.len(),
        programs(&cases).len(),
        dataset.configs.len(),
        cases.iter().map(|case| case.forms.len()).sum::<usize>(),
    )
}

fn trial_section(trial: &Trial, dataset: &Dataset) -> String {
    let method = match trial.is_apart {
        true => {
            "Each row is judged by a trial model that is not trained on its program. The configurations \
             and the calibration come from all rows, so these figures flatter it."
        }
        false => "There is one program, so these are the rows trained on.",
    };
    let table = Scorecard::of(&trial.trained, dataset).table();
    let rows = table.lines().filter(|row| !row.starts_with("| Hybrid"));
    format!("\n## Trial\n\n{method}\n\n{}\n", Vec::from_iter(rows).join("\n"))
}

/// Writes the model too.
pub fn write(folder: &Path, learned: &Learned, dataset: &Dataset) -> Result<()> {
    let menu = Menu::from_onnx(&learned.model)?;
    let configs = Vec::from_iter(menu.configs.iter().map(|config| format!("`{config}`")));
    let facts = [
        ("Command", format!("`{}`", command_line())),
        ("Compiler", dataset.compiler.clone()),
        ("Feature schema", DESIGN.hash()),
        ("Data", data(dataset)),
        ("Configurations", configs.join(", ")),
        ("Remarks say", menu.provenance()),
        ("SHA-256", format!("{:x}", Sha256::digest(&learned.model))),
        ("Kept", verdict(learned, dataset)),
    ];
    let warnings = dataset.warnings.iter().map(|warning| ("Warning", warning.clone()));
    let mut text = format!("# Model card: {}\n\n", SCHEMA.model_file_name());
    for (name, value) in facts.into_iter().chain(warnings) {
        text += &format!("- {name}: {}\n", plain(&value));
    }
    text.extend(learned.trial.as_ref().map(|trial| trial_section(trial, dataset)));
    save(
        folder,
        &[Model { schema: &SCHEMA, bytes: learned.model.clone(), card: text, curve: None }],
    )
}
