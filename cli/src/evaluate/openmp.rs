//! `auspex evaluate openmp`: a model's plans against a table of run times, beside plain rules.

use crate::arguments::OpenmpTables;
use anyhow::Result;
use auspex_policy::Policy;
use auspex_policy::openmp::{SCHEMA, Tuner};
use auspex_training::fit::folds::programs;
use auspex_training::openmp::rules::Rules;
use auspex_training::openmp::scorecard::{Briefing, Outcome, Scorecard, outcomes};
use serde::Serialize;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    data: OpenmpTables,
    /// A folder with openmp.onnx [default: the embedded model]
    #[arg(long)]
    models: Option<PathBuf>,
    /// Plan for the generic machine, as without AUSPEX_MACHINE, not for the table's
    #[arg(long)]
    generic: bool,
    /// Give the model the timings of each region's middle size, as AUSPEX_PROFILE would
    #[arg(long)]
    profile: bool,
    /// Print JSON, with the choice for each region at each size
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    model: Scorecard,
    #[serde(flatten)]
    rules: Rules,
    programs: usize,
    regions: usize,
    skipped: &'a [String],
    outcomes: Vec<Outcome>,
}

pub fn report(options: &Options) -> Result<String> {
    let tuner: Tuner = Policy::of(&SCHEMA).load(options.models.as_deref())?;
    let briefing = Briefing { generic: options.generic, profile: options.profile };
    let (_, dataset) = options.data.read()?;
    let cases = dataset.all();
    let outcomes = outcomes(&cases, briefing, |ladder| tuner.climb(ladder))?;
    let report = Report {
        model: Scorecard::of(&outcomes),
        rules: Rules::of(&cases, briefing)?,
        programs: programs(&cases).len(),
        regions: cases.len(),
        skipped: &dataset.skipped,
        outcomes,
    };
    if options.json {
        return Ok(serde_json::to_string_pretty(&report)? + "\n");
    }
    let Report { programs, regions, model, rules, outcomes, .. } = report;
    let mut text = rules.table_with([("Model", &model)]);
    let (sizes, oracle) = (outcomes.len(), model.oracle_speedup);
    text +=
        &format!("\n{programs} programs, {regions} regions, {sizes} sizes. Oracle: {oracle:.3}.\n");
    if let count @ 1.. = model.unmeasured_choices {
        text += &format!("{count} choices have no time, and count as the slowest that has.\n");
    }
    Ok(text)
}
