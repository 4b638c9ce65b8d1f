//! `auspex evaluate numa`: scores a model on a table, or training itself on unseen programs.

use crate::arguments::NumaTable;
use crate::train::numa::Training;
use anyhow::Result;
use auspex_policy::Policy;
use auspex_policy::numa::{Config, SCHEMA};
use auspex_training::fit::folds::programs;
use auspex_training::numa::scorecard::{Scorecard, outcomes};
use auspex_training::numa::train::cross_validate;
use serde::Serialize;
use std::path::PathBuf;

const VERSION: u32 = 1;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    data: NumaTable,
    /// The folder with numa.onnx [default: the embedded model]
    #[arg(long, value_name = "MODELS")]
    models: Option<PathBuf>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Split the programs into this many folds, and score each with a model trained on the others
    #[arg(long, value_name = "N", conflicts_with = "models", value_parser = clap::value_parser!(u16).range(2..))]
    folds: Option<u16>,
    #[command(flatten, next_help_heading = "Training, with --folds")]
    training: Training,
}

#[derive(Serialize)]
struct Report {
    version: u32,
    /// These two are the static model's.
    accuracy: f64,
    speedup: f64,
    regions: usize,
    programs: usize,
    default: Config,
    warnings: Vec<String>,
    #[serde(flatten)]
    scores: Scorecard,
}

pub fn report(Options { data, models, json, folds, training }: &Options) -> Result<String> {
    let dataset = data.read(if folds.is_some() { training.sequences } else { 0 }, training.seed)?;
    let (cases, most) = (Vec::from_iter(&dataset.cases), training.configurations.into());
    let outcomes = match *folds {
        Some(count) => cross_validate(&dataset, count.into(), &training.recipe()?, most)?,
        None => outcomes(&Policy::of(&SCHEMA).load(models.as_deref())?, &dataset, &cases)?,
    };
    let scores = Scorecard::of(&outcomes, &dataset);
    let (regions, programs, default) = (cases.len(), programs(&cases).len(), dataset.default);
    if !json {
        let table = scores.table();
        return Ok(format!("{regions} rows of {programs} programs, against {default}\n\n{table}"));
    }
    let (accuracy, speedup) = (scores.fixed.accuracy, scores.fixed.speedup);
    let (version, warnings) = (VERSION, dataset.warnings);
    let report =
        Report { version, accuracy, speedup, regions, programs, default, warnings, scores };
    Ok(serde_json::to_string_pretty(&report)? + "\n")
}
