//! One policy's model for all code. It is measured on the training projects, fitted once, and judged
//! beside its plain rule on the validation projects.
//!
//! What is measured does not depend on the seed, which draws only the last fit. So further seeds
//! compile nothing but what judges them.

use super::advice::Exploration;
use super::history::History;
use super::judge::Judge;
use super::regression::{self, Regression};
use super::search::Search;
use super::workshop::{Learner, Workshop};
use super::{Assignment, Student, imitation, views, wholes};
use crate::curve::Round;
use crate::fit::folds::{OfProgram, by_program};
use crate::models::standing::Standing;
use crate::models::worth;
use crate::perceptron::{Example, Perceptron, Scaler};
use anyhow::Result;
use auspex_policy::Trainer;
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// Each is measured under the model that the one before left.
const ROUNDS_OF_CALLS: usize = 6;
const ROUNDS_OF_ADVICE: usize = 3;
/// One project in this many is left out when features are weighed.
const FOLDS: usize = 3;

/// A label whose worth in bytes is known. Its program is the family of its project.
pub trait Measured: OfProgram + Example + Sized {
    /// The bytes that following these scores gains over the plain rule, and the most that any could.
    fn gains(&self, scores: &[f32]) -> [f32; 2];
    /// New weights, which do not see the `hidden` features.
    fn fit(
        schema: &'static Schema,
        labels: &[&Self],
        hidden: Range<usize>,
        random: &mut Random,
    ) -> Perceptron;
}

/// The share of what could be gained that the scores do gain, in each project.
pub fn standing_on<'a, Label: Measured + 'a>(
    scored: impl IntoIterator<Item = (&'a Label, Vec<f32>)>,
) -> Standing {
    let mut projects: BTreeMap<&str, [f64; 2]> = BTreeMap::new();
    for (label, scores) in scored {
        let sums = projects.entry(label.program()).or_default();
        sums.iter_mut().zip(label.gains(&scores)).for_each(|(sum, it)| *sum += f64::from(it));
    }
    // A project with few bytes at stake would be all noise.
    let least = projects.values().map(|sums| sums[1]).sum::<f64>() / projects.len() as f64 / 4.0;
    let rows = projects.into_iter().filter(|(_, sums)| sums[1] >= least.max(1.0));
    let share = |[gained, most]: [f64; 2]| [100.0 * gained / most, 0.0];
    Standing::of("% of what the best choices gain", rows.map(|(name, sums)| (name, share(sums))))
}

/// The labels to learn from and those to judge by, if there are projects enough.
pub fn split<Label: Measured>(labels: &[Label]) -> Option<(Vec<&Label>, Vec<&Label>)> {
    let fold = by_program(&Vec::from_iter(labels), FOLDS, str::to_owned).into_iter().next();
    fold.filter(|(taught, _)| !taught.is_empty())
}

fn ablation<Label: Measured>(
    schema: &'static Schema,
    labels: &[Label],
    seed: u64,
) -> Result<String> {
    let Some((taught, judged)) = split(labels) else { return Ok(String::new()) };
    worth::table(schema, |hidden| {
        let model = Label::fit(schema, &taught, hidden, &mut Random::new(seed));
        Ok(standing_on(judged.iter().map(|&label| (label, model.scores(label.inputs())))))
    })
}

/// Lets `learner` measure for about `compiles`.
fn rounds<'a>(
    learner: &mut impl Learner<'a>,
    workshop: &Workshop<'a>,
    student: &mut Perceptron,
    count: usize,
    compiles: usize,
) -> Result<()> {
    let end = workshop.lab.spent() + compiles;
    for number in 0..count {
        let share = end.saturating_sub(workshop.lab.spent()) / (count - number);
        learner.round(workshop, student, share, &mut Random::new(0).stream(2 + number as u64))?;
    }
    Ok(())
}

/// The model, and what its card says of its features.
fn learn(
    workshop: &Workshop,
    student: &Student,
    start: &mut Perceptron,
    assignment: &Assignment,
    compiles: usize,
) -> Result<(Perceptron, String)> {
    let (schema, is_new, seed) = (start.schema, student.start.is_none(), assignment.seed);
    let (random, mut latest) = (&mut Random::new(seed), start.clone());
    let weighs = |text: &dyn Fn() -> Result<String>| {
        if assignment.ablates { text() } else { Ok(String::new()) }
    };
    match student.policy.trainer {
        Trainer::Calls => {
            let survey = imitation::survey(workshop, compiles / 32 + 1, &mut Random::new(0))?;
            let scaler = Scaler::of(schema, &survey);
            *start = match is_new {
                true => imitation::warm_start(schema, scaler, &survey, &mut Random::new(1)),
                false => Perceptron::from_network(schema, scaler, start.to_network()),
            };
            let (scratch, mut search) = (tempfile::tempdir()?, Search::default());
            let projects = wholes::among(workshop, scratch.path())?;
            latest = start.clone();
            let compiles = compiles - compiles / 32 - 1;
            rounds(
                &mut search,
                &workshop.with_projects(projects.iter().collect()),
                &mut latest,
                ROUNDS_OF_CALLS,
                compiles,
            )?;
            let labels = search.into_labels(&latest);
            let model = concluded(&labels, start, is_new, random);
            Ok((model, weighs(&|| ablation(schema, &labels, seed))?))
        }
        Trainer::Exponents => {
            let mut exploration = Exploration::default();
            rounds(&mut exploration, workshop, &mut latest, ROUNDS_OF_ADVICE, compiles)?;
            Ok((latest, weighs(&|| ablation(schema, &exploration.labels, seed))?))
        }
        trainer => {
            let labels = Regression::survey(workshop, start, compiles, &mut Random::new(0))?;
            let mut model = concluded(&labels, start, is_new, random);
            let mut text = weighs(&|| ablation(schema, &labels, seed))?;
            if trainer == Trainer::Actions {
                regression::silence_the_unsure(&mut model, &labels, random);
                text += &weighs(&|| views::compared(workshop, start, &labels, seed))?;
            }
            Ok((model, text))
        }
    }
}

fn concluded<Label: Measured>(
    labels: &[Label],
    start: &Perceptron,
    is_new: bool,
    random: &mut Random,
) -> Perceptron {
    let schema = start.schema;
    if labels.is_empty() {
        return start.clone();
    }
    if is_new {
        return Label::fit(schema, &Vec::from_iter(labels), 0..0, random);
    }
    let mut model =
        Perceptron::from_network(schema, Scaler::of(schema, labels), start.to_network());
    model.refine(labels, random);
    model
}

pub fn train(
    workshop: &Workshop,
    student: &Student,
    assignment: &Assignment,
) -> Result<(Vec<Arc<[u8]>>, History)> {
    let (lab, schema) = (workshop.lab, student.policy.schema);
    let (judge, mut history) = (Judge::new(lab, &workshop.judged)?, History::default());
    let sizes_with =
        |model: &Arc<[u8]>| judge.sizes(lab, &workshop.setup().model(schema, model.clone()));
    let by_rule = judge.sizes(lab, &workshop.setup())?;
    let by_start = student.starting_model().as_ref().map_or(Ok(by_rule.clone()), sizes_with)?;
    let round_of = |sizes: &[_]| Round {
        saved_percent: judge.standing(sizes, &by_rule).figure(),
        compiles: lab.spent(),
    };
    history.add("round 0".into(), round_of(&by_start));

    let stored = student.start.as_ref().map(|(_, network)| network.clone());
    let stored = stored.map(|it| Perceptron::from_network(schema, Scaler::typical(schema), it));
    let mut start = stored.unwrap_or_else(|| student.blank());
    let compiles = assignment.budget.saturating_sub(lab.spent() + workshop.judging());
    let (model, appendix) = learn(workshop, student, &mut start, assignment, compiles)?;
    let (model, untrained) =
        (model.to_onnx(), student.starting_model().unwrap_or_else(|| start.to_onnx()));
    let by_model = sizes_with(&model)?;
    let wins = history.add("round 1".into(), round_of(&by_model));
    // New weights that lose are shown all the same, since they are why the rule stays.
    let shown = if wins || student.start.is_none() { &by_model } else { &by_start };
    (history.standing, history.appendix) = (Some(judge.standing(shown, &by_rule)), appendix);
    Ok((vec![if wins { model } else { untrained }], history))
}
