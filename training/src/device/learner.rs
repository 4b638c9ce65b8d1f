//! Teaches the network and the forest the same rows, each on its own, and joins them.

use super::dataset::Case;
use crate::fit::trees::{self, Cuts, Example, Forest, Growth};
use crate::fusion::{Question, Rates, Recipe, Subject};
use anyhow::{Result, ensure};
use auspex_policy::device::inputs::Inputs;
use auspex_policy::device::model::{self, Tree};
use auspex_policy::device::table::Labels;
use auspex_policy::device::{Device, Kernel, rung_of};
use auspex_policy::fusion::views::Views;
use auspex_policy::fusion::weights::Weights;
use auspex_policy::random::Random;
use std::collections::BTreeMap;

const FOREST_SHARE: f32 = 0.75;
const RATES: Rates = Rates { fresh: 3e-3, further: 3e-3 };
const ROWS_PER_VISIT: usize = 16;
/// A target is the `tanh` of this times the octaves that the GPU gains: near ties say little, and
/// large gains all say the same.
const SHARPNESS: f64 = 2.0;
/// A large table's trees stop early, so that its model stays small and quick.
const MAX_EXAMPLES_TOLD_APART: usize = 1000;
/// The transfer and the work-group size get more tries at a cut than each fact about the kernel.
const LAUNCH_INPUTS: [usize; 2] = [0, 1];
const EXTRA_DRAWS: usize = 4;

/// The rows of one kernel.
struct Lesson<'a> {
    kernel: &'a Kernel,
    views: Views,
    facts: Vec<f32>,
    /// Each query with its target and its weight.
    rows: Vec<(Vec<f32>, f32, f32)>,
}

impl Subject for Lesson<'_> {
    fn code(&self) -> (&Views, &[f32]) {
        (&self.views, &self.facts)
    }

    fn questions(&self, random: &mut Random) -> Vec<Question> {
        let draw = |_| {
            let (query, target, weight) = &self.rows[random.below(self.rows.len())];
            Question { query: query.clone(), targets: vec![Some(*target), Some(*weight)] }
        };
        (0..ROWS_PER_VISIT.min(self.rows.len())).map(draw).collect()
    }

    fn errors(&self, scores: &[f32], targets: &[Option<f32>]) -> Vec<f32> {
        let [target, weight] = [0, 1].map(|index| targets[index].unwrap_or_default());
        vec![weight * (scores[0] - target)]
    }
}

fn target(case: &Case) -> f32 {
    match case.row.cpu.zip(case.row.gpu) {
        Some((cpu, gpu)) => libm::tanh(SHARPNESS * libm::log2(cpu / gpu)) as f32,
        None if case.faster == Device::Gpu => 1.0,
        None => -1.0,
    }
}

/// A program weighs as the root of its rows, so that a large one does not drown the rest.
fn lessons<'a>(cases: &[&'a Case]) -> Result<Vec<Lesson<'a>>> {
    let mut sizes: BTreeMap<&str, f32> = BTreeMap::new();
    cases.iter().for_each(|case| *sizes.entry(&case.row.program).or_default() += 1.0);
    let scale = cases.len() as f32 / sizes.values().map(|size| size.sqrt()).sum::<f32>();
    let mut by_kernel: BTreeMap<_, (&Kernel, Vec<&Case>)> = BTreeMap::new();
    for &case in cases {
        if let Some(kernel) = &case.kernel {
            let key = (&case.row.ir_file, &kernel.name);
            by_kernel.entry(key).or_insert((kernel, Vec::new())).1.push(case);
        }
    }
    let lesson = |(kernel, cases): (&'a Kernel, Vec<&Case>)| {
        let inputs = Inputs::of(kernel)?;
        let row = |case @ Case { row, .. }: &Case| {
            let query = inputs.query(rung_of(row.bytes()), row.group, row.kept_share()).to_vec();
            (query, target(case), scale / sizes[&row.program[..]].sqrt())
        };
        let rows = cases.into_iter().map(row).collect();
        Ok(Lesson { kernel, views: Views::of(&kernel.graph)?, facts: inputs.facts(), rows })
    };
    let lessons: Vec<Lesson> = by_kernel.into_values().map(lesson).collect::<Result<_>>()?;
    ensure!(!lessons.is_empty(), "the IR has none of the kernels to train on");
    Ok(lessons)
}

/// The two halves of a model, which each give a whole score.
pub struct Parts {
    network: Weights,
    trees: Vec<Tree>,
}

impl Parts {
    pub fn learn(cases: &[&Case], recipe: &Recipe) -> Result<Parts> {
        let (lessons, random) = (lessons(cases)?, Random::new(recipe.seed));
        let graphs = || Ok(lessons.iter().map(|lesson| lesson.kernel.graph.clone()).collect());
        let mut course = recipe.course(RATES, graphs, random.stream(0))?;
        course.random = random.stream(1);
        // A stored network has only its share of the score.
        course.start.scores /= 1.0 - FOREST_SHARE;
        Ok(Parts { network: course.fit(&lessons), trees: forest(&lessons, &random.stream(2)) })
    }

    pub fn joined(&self, labels: Labels) -> Vec<u8> {
        self.blended(FOREST_SHARE, labels)
    }

    pub fn blended(&self, forest_share: f32, labels: Labels) -> Vec<u8> {
        let mut network = self.network.clone();
        network.scores *= 1.0 - forest_share;
        model::encode(&network, &self.trees, forest_share, labels)
    }
}

fn forest(lessons: &[Lesson], random: &Random) -> Vec<Tree> {
    let mut examples = Vec::new();
    for Lesson { facts, rows, .. } in lessons {
        examples.extend(rows.iter().map(|&(ref query, target, weight)| Example {
            inputs: [&query[..], facts].concat(),
            targets: vec![Some(target)],
            weight,
        }));
    }
    let growth = Growth {
        trees: 128,
        max_depth: 18,
        min_examples_to_split: 2 * examples.len().div_ceil(MAX_EXAMPLES_TOLD_APART),
        tolerance: Some(0.1),
        cuts: Cuts::Whole { favoured: LAUNCH_INPUTS.repeat(EXTRA_DRAWS) },
    };
    Forest::grow(&examples, &growth, random).0.into_iter().map(stored).collect()
}

fn stored(tree: trees::Tree) -> Tree {
    match tree {
        trees::Tree::Leaf(means) => Tree::Leaf(means[0]),
        trees::Tree::Split { input, cut, sides } => {
            Tree::Split { input: input as u8, cut: cut as i16, sides: Box::new(sides.map(stored)) }
        }
    }
}
