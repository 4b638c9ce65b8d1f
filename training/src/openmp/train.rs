//! A trial on most programs, judged on the rest. If it beats the starting model there, the same
//! training on all programs gives the model that is kept.

use super::card::{Trial, card};
use super::dataset::{Case, Dataset};
use super::lesson::Lesson;
use super::scorecard::Outcome;
use super::scorecard::{Briefing, Scorecard, outcomes};
use crate::fusion::{Course, Rates, Recipe};
use crate::ir::Reader;
use crate::models::Model;
use crate::models::standing::Standing;
use anyhow::{Result, ensure};
use auspex_policy::Policy;
use auspex_policy::openmp::work_threshold;
use auspex_policy::openmp::{SCHEMA, Tuner, inputs::DESIGN};
use auspex_policy::random::Random;
use std::path::Path;

pub(super) const RATES: Rates = Rates { fresh: 5e-3, further: 5e-4 };
/// One program in this many is kept for judging.
const FOLDS: usize = 5;

/// New weights learn their vector view from the IR in `unlabelled`.
pub fn train(
    dataset: &Dataset,
    recipe: &Recipe,
    reader: &Reader,
    unlabelled: &Path,
) -> Result<Model> {
    let (mut bytes, mut trial) = (recipe.starting_model(|it| it.to_onnx(&DESIGN)), None);
    if recipe.steps > 0 {
        let has_regions = |cases: &[&Case]| cases.iter().any(|case| case.region.is_some());
        let (all, mut unlabelled_graphs) = (dataset.all(), None);
        ensure!(has_regions(&all), "the IR has none of the table's regions");
        let graphs =
            || reader.all_graphs(unlabelled).inspect(|it| unlabelled_graphs = Some(it.len()));
        let course = recipe.course(RATES, graphs, Random::new(recipe.seed))?;

        let fold = dataset.folds(FOLDS).swap_remove(0);
        let is_apart = has_regions(&fold.0) && has_regions(&fold.1);
        let (taught, judged) = if is_apart { fold } else { (all.clone(), all.clone()) };
        eprintln!("training on {} regions, to be judged on {}", taught.len(), judged.len());
        let candidate = trained(&course, &taught)?;
        let scores = [judge(&bytes, &judged)?, judge(&candidate, &judged)?];
        let standing = is_apart.then(|| standing(&candidate, &judged)).transpose()?;
        let judgement = Trial { judged, is_apart, scores, standing, unlabelled_graphs };
        let wins = trial.insert(judgement).wins() && !recipe.is_rehearsal;
        if wins && is_apart {
            eprintln!("training on all {} regions", all.len());
            bytes = trained(&course, &all)?;
        } else if wins {
            bytes = candidate;
        }
    }
    let card = card(dataset, &reader.compiler.version, trial.as_ref());
    Ok(Model { schema: &SCHEMA, bytes, card: Some(card) })
}

/// The bytes of the model.
pub(super) fn trained(course: &Course, cases: &[&Case]) -> Result<Vec<u8>> {
    Ok(course.fit(&Lesson::all(cases)?).to_onnx(&DESIGN))
}

/// Beside the rule that goes serial below a threshold of work.
fn standing(model: &[u8], cases: &[&Case]) -> Result<Standing> {
    let (tuner, [briefing, _]) =
        (Policy::of(&SCHEMA).load_bytes::<Tuner>(model)?, Briefing::WITHOUT_PROFILE);
    let own = outcomes(cases, briefing, |ladder| tuner.climb(ladder))?;
    let rule = outcomes(cases, briefing, |it| Ok(work_threshold(it.region, it.machine)))?;
    let share = |it: &Outcome| 100.0 * it.speedup / it.oracle_speedup;
    let rows = own.iter().zip(&rule).map(|(own, rule)| (&*own.program, [own, rule].map(share)));
    Ok(Standing::of("% of the oracle's speed", rows))
}

fn judge(model: &[u8], cases: &[&Case]) -> Result<[Scorecard; 2]> {
    let tuner: Tuner = Policy::of(&SCHEMA).load_bytes(model)?;
    let [own, generic] = Briefing::WITHOUT_PROFILE.map(|briefing| {
        outcomes(cases, briefing, |ladder| tuner.climb(ladder)).map(|all| Scorecard::of(&all))
    });
    Ok([own?, generic?])
}
