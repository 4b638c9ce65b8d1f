//! What each view is worth, beside trees on plain counts.

use super::dataset::Case;
use super::lesson::Lesson;
use super::scorecard::{Briefing, Outcome, Scorecard, outcomes};
use super::train::{RATES, trained};
use crate::fit::folds::Fold;
use crate::fit::trees::{Cuts, Example, Forest, Growth};
use crate::fusion::{Course, Question, Recipe, View};
use crate::models::Start;
use anyhow::Result;
use auspex_policy::Policy;
use auspex_policy::fusion::graph::Graph;
use auspex_policy::fusion::views::{WORDS, words};
use auspex_policy::openmp::inputs::{self, DESIGN};
use auspex_policy::openmp::ladder::Ladder;
use auspex_policy::openmp::{Plan, Region, SCHEMA, Tuner};
use auspex_policy::random::Random;
use ndarray::{Array2, Axis, concatenate};

const GROWTH: Growth = Growth {
    trees: 48,
    max_depth: usize::MAX,
    min_examples_to_split: 16,
    tolerance: None,
    cuts: Cuts::Anywhere(24),
};
/// How many draws of questions about each region the trees learn from.
const DRAWS: usize = 4;
/// The lower quartile of a normal distribution is this many deviations below its mean.
const PESSIMISM: f32 = 0.674;

/// Each is also told the work and the machine.
#[derive(Clone, Copy)]
pub enum Variant {
    Trees { with_facts: bool },
    Network(&'static [View]),
}

type Planner = Box<dyn Fn(Ladder) -> Result<Plan> + Sync>;

/// All networks start from the same new weights.
pub struct Ablation(Course);

impl Ablation {
    pub fn new(unlabelled: Vec<Graph>, steps: usize, seed: u64) -> Result<Ablation> {
        let recipe = Recipe::new(&DESIGN, &Start::Stock, &View::ALL, steps, seed)?;
        recipe.course(RATES, || Ok(unlabelled), Random::new(seed)).map(Ablation)
    }

    /// Over all folds, under each of [`Briefing::WITHOUT_PROFILE`].
    pub fn score(&self, variant: Variant, folds: &[Fold<Case>]) -> Result<[Scorecard; 2]> {
        let mut all: [Vec<Outcome>; 2] = Default::default();
        for (taught, judged) in folds {
            let planner = match variant {
                Variant::Trees { with_facts } => trees(taught, with_facts, &self.0.random)?,
                Variant::Network(views) => network(taught, views, self.0.clone())?,
            };
            for (all, briefing) in all.iter_mut().zip(Briefing::WITHOUT_PROFILE) {
                all.extend(outcomes(judged, briefing, &planner)?);
            }
        }
        Ok(all.map(|outcomes| Scorecard::of(&outcomes)))
    }
}

fn network(cases: &[&Case], views: &[View], mut course: Course) -> Result<Planner> {
    course.views = views.to_vec();
    let tuner: Tuner = Policy::of(&SCHEMA).load_bytes(&trained(&course, cases)?)?;
    Ok(Box::new(move |ladder| tuner.climb(ladder)))
}

fn trees(cases: &[&Case], with_facts: bool, random: &Random) -> Result<Planner> {
    let known = move |region: &Region| -> Result<Vec<f32>> {
        let mut counts = vec![0.0; WORDS];
        region.graph.nodes.iter().flat_map(words).for_each(|word| counts[word] += 1.0);
        counts.extend(if with_facts { inputs::facts(region)? } else { Vec::new() });
        Ok(counts)
    };
    let (mut examples, mut draws) = (Vec::new(), random.clone());
    for lesson in Lesson::all(cases)? {
        let known = known(&lesson.region)?;
        for Question { query, targets } in (0..DRAWS).flat_map(|_| lesson.draw(0.0, &mut draws)) {
            examples.push(Example { inputs: [&known[..], &query].concat(), targets, weight: 1.0 });
        }
    }
    let forest = Forest::grow(&examples, &GROWTH, random);
    Ok(Box::new(move |ladder| {
        let known = known(ladder.region)?;
        let mut scores = Array2::zeros((0, DESIGN.outputs));
        for work in ladder.rungs() {
            let query = inputs::query(ladder.region, ladder.machine, ladder.profile, work);
            let (means, deviations) = forest.predict(&[&known[..], &query].concat());
            scores
                .push_row(concatenate![Axis(0), means, &means - deviations * PESSIMISM].view())?;
        }
        Ok(ladder.plan(scores.view()))
    }))
}
