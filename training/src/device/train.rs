//! Trial models learn from most of the table and are judged on the rest. If one beats the starting
//! model there, the same training on all rows gives the model that is kept.

use super::card::{Trial, card};
use super::dataset::{Case, Dataset};
use super::folds::Split;
use super::learner::Parts;
use super::scorecard::one_device;
use super::scorecard::{Scorecard, choices};
use crate::fit::folds::programs;
use crate::fusion::Recipe;
use crate::models::Model;
use crate::models::standing::Standing;
use anyhow::{Result, ensure};
use auspex_policy::Policy;
use auspex_policy::device::{Advisor, Device, SCHEMA, model, table::Labels};

fn advisor(model: &[u8]) -> Result<Advisor> {
    Policy::of(&SCHEMA).load_bytes(model)
}

pub fn train(dataset: &Dataset, recipe: &Recipe) -> Result<Model> {
    let mut bytes = recipe.starting_model(|it| model::encode(it, &[], 0.0, Labels::Untrained));
    let trials = if recipe.steps > 0 { trials(dataset, recipe, &bytes)? } else { Vec::new() };
    if trials.iter().any(Trial::wins) && !recipe.is_rehearsal {
        bytes = Parts::learn(&dataset.all(), recipe)?.joined(dataset.labels());
    }
    let card = card(dataset, &trials, advisor(&bytes)?.labels);
    Ok(Model { schema: &SCHEMA, bytes, card: Some(card) })
}

/// Each is easier to win than the one before, and they stop at the first win. A model that is no
/// better on new programs is still worth having if it is better on those that were measured.
fn trials<'a>(dataset: &'a Dataset, recipe: &Recipe, start: &[u8]) -> Result<Vec<Trial<'a>>> {
    let (all, start) = (dataset.all(), advisor(start)?);
    ensure!(all.iter().any(|case| case.kernel.is_some()), "the IR has none of the table's kernels");
    let folds = |split: Split| split.folds(&all, recipe.seed).into_iter();
    let splits = [
        ("programs that it is not trained on", folds(Split::Program).max_by_key(|it| it.0.len())),
        ("rows that it is not trained on", folds(Split::Row).next()),
        ("the rows that it is trained on", Some((all.clone(), all.clone()))),
    ];
    let mut trials: Vec<Trial> = Vec::new();
    for (judged_on, fold) in splits {
        let Some((taught, judged)) = fold.filter(|_| !trials.iter().any(Trial::wins)) else {
            continue;
        };
        let trained = advisor(&Parts::learn(&taught, recipe)?.joined(dataset.labels()))?;
        let judge = |advisor| choices(advisor, &judged).map(|it| Scorecard::of(&judged, &it));
        let scores = [judge(&start)?, judge(&trained)?];
        let is_apart = programs(&taught).is_disjoint(&programs(&judged));
        let standing = is_apart.then(|| standing(&trained, &judged)).transpose()?;
        trials.push(Trial { judged_on, judged, scores, standing });
    }
    Ok(trials)
}

/// Beside the one device that is best for all of these cases.
fn standing(advisor: &Advisor, cases: &[&Case]) -> Result<Standing> {
    let (chosen, always) = (choices(advisor, cases)?, one_device(cases));
    let rows = cases.iter().zip(chosen).map(|(case, choice)| {
        (&*case.row.program, [choice, always].map(|it| 100.0 * f64::from(it == case.faster)))
    });
    Ok(Standing::of("% of choices right", rows))
}

/// Each case is judged by a model that is trained on the other folds. Returns the cases, and the
/// choices of the model, of its forest alone and of its network alone.
pub fn cross_validate<'a>(
    dataset: &'a Dataset,
    split: Split,
    recipe: &Recipe,
) -> Result<(Vec<&'a Case>, Vec<Vec<Device>>)> {
    let (folds, labels) = (split.folds(&dataset.all(), recipe.seed), dataset.labels());
    let (mut cases, mut chosen) = (Vec::new(), vec![Vec::new(); 3]);
    let covered: usize = folds.iter().map(|(_, judged)| judged.len()).sum();
    ensure!(covered == dataset.cases.len(), "the table is too small to split by {}", split.name());
    for (taught, judged) in folds {
        let parts = Parts::learn(&taught, recipe)?;
        let models = [parts.joined(labels), parts.blended(1.0, labels), parts.blended(0.0, labels)];
        for (model, chosen) in models.iter().zip(&mut chosen) {
            chosen.extend(choices(&advisor(model)?, &judged)?);
        }
        cases.extend(judged);
    }
    Ok((cases, chosen))
}
