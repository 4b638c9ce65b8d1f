//! Training on a whole table, or fold by fold to score training itself on unseen programs.

use super::card::card;
use super::dataset::Dataset;
use super::learner::{advisor, learn};
use super::scorecard::{Outcome, outcomes};
use crate::fit::folds::by_program;
use crate::fusion::Recipe;
use crate::models::Model;
use anyhow::{Result, ensure};
use auspex_policy::numa::{Menu, SCHEMA};

/// The model chooses among at most so many `configurations`.
pub fn train(dataset: &Dataset, recipe: &Recipe, configurations: usize) -> Result<Model> {
    let (bytes, trial) = learn(dataset, &Vec::from_iter(&dataset.cases), recipe, configurations)?;
    let card = card(dataset, trial.as_ref(), &Menu::from_onnx(&bytes)?);
    Ok(Model { schema: &SCHEMA, bytes, card: Some(card) })
}

pub fn cross_validate<'a>(
    dataset: &'a Dataset,
    folds: usize,
    recipe: &Recipe,
    configurations: usize,
) -> Result<Vec<Outcome<'a>>> {
    let folds = by_program(&Vec::from_iter(&dataset.cases), folds, str::to_lowercase);
    ensure!(folds.len() > 1, "--folds needs at least two programs");
    let mut all = Vec::new();
    for (taught, judged) in folds {
        eprintln!("training on {} rows, to be judged on {}", taught.len(), judged.len());
        let (model, _) = learn(dataset, &taught, recipe, configurations)?;
        all.extend(outcomes(&advisor(&model)?, dataset, &judged)?);
    }
    Ok(all)
}
