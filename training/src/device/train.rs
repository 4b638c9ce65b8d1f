//! `auspex train device`: trial models learn from most of the table and are judged on the rest. If
//! one beats the starting model there, the same training on all rows gives the model that is kept.

use super::card::{Card, Trial};
use super::dataset::{self, Case, Dataset};
use super::folds::Split;
use super::learner::{self, Learner};
use super::scorecard::{Scorecard, choices};
use anyhow::{Result, ensure};
use auspex_policy::device::Advisor;
use auspex_policy::files::create_folder;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    data: dataset::Options,
    /// The folder for the model and its card
    #[arg(short, long, value_name = "MODELS")]
    output: PathBuf,
    #[command(flatten)]
    recipe: learner::Options,
}

pub fn run(options: &Options) -> Result<()> {
    let learner = options.recipe.learner()?;
    let dataset = options.data.read()?;
    create_folder(&options.output)?;
    let mut card = Card { dataset: &dataset, trials: Vec::new() };
    if options.recipe.budget > 0 {
        let has_kernels = dataset.cases.iter().any(|case| case.kernel.is_some());
        ensure!(has_kernels, "the IR has none of the table's kernels");
        card.trials = trials(&dataset, &learner, options.recipe.seed)?;
    }
    let model = match card.is_beaten() {
        true => learner.learn(&dataset.all())?.joined(dataset.labels()),
        false => learner.starting_model,
    };
    card.write(&options.output, &model)?;
    eprintln!("kept {}", card.verdict());
    Ok(())
}

/// Each is easier to win than the one before, and they stop at the first win. A model that is no
/// better on new programs is still worth having if it is better on those that were measured.
fn trials<'a>(dataset: &'a Dataset, learner: &Learner, seed: u64) -> Result<Vec<Trial<'a>>> {
    let all = dataset.all();
    let start = Advisor::from_bytes(&learner.starting_model)?;
    let by_program = Split::Program.folds(&all, seed).into_iter().max_by_key(|fold| fold.0.len());
    let by_row = Split::Row.folds(&all, seed).into_iter().next();
    let splits = [
        ("programs that it is not trained on", by_program),
        ("rows that it is not trained on", by_row),
        ("the rows that it is trained on", Some((all.clone(), all.clone()))),
    ];
    let mut trials: Vec<Trial> = Vec::new();
    for (judged_on, fold) in splits {
        let Some((taught, judged)) = fold.filter(|_| !trials.iter().any(Trial::wins)) else {
            continue;
        };
        let trained = Advisor::from_bytes(&learner.learn(&taught)?.joined(dataset.labels()))?;
        let scores = [judge(&start, &judged)?, judge(&trained, &judged)?];
        trials.push(Trial { judged_on, judged, scores });
    }
    Ok(trials)
}

fn judge(advisor: &Advisor, cases: &[&Case]) -> Result<Scorecard> {
    Ok(Scorecard::of(cases, &choices(advisor, cases)?))
}
